// The files that both gel commands take beside their images.
#pragma once

#include "biokern/io/gel.hpp"
#include "cli/run.hpp"

namespace biokern::cli {

class GelReview {
 public:
  [[nodiscard]] OptionList flags() {
    return {option("edits", edits_path_, "An edits.json that adds, deletes, splits or merges spots"),
            option("known-spots", known_path_, "A sheet with x, y, pi and weight_kda, to calibrate both axes"),
            io::nesting_option(max_nesting_)};
  }

  void read(Run& run) {
    if (!edits_path_.empty()) {
      run.add_input("edits", edits_path_);
      edits = io::read_edits(edits_path_, max_nesting_);
    }
    if (!known_path_.empty()) {
      run.add_input("known spots", known_path_);
      known_ = io::read_known_spots(known_path_);
    }
  }

  /// Writes a table of spots, with pI and weight where they are known.
  void write_table(Run& run, const std::string& name, Table table) const {
    gel::calibrate(table, known_);
    io::write_csv(run.file(name), table);
  }

  /// Writes edits.json and labels.tif.
  void write_outlines(Context& context, Run& run, const gel::Result& result) const {
    io::write_edits(run.file("edits.json"), edits);
    const io::Scalar type = result.spots.size() <= 65535 ? io::Scalar::u16 : io::Scalar::i32;
    io::write(context, run.file("labels.tif"), io::to_scalar(context, io::as_array(result.labels), type));
  }

  std::vector<gel::Edit> edits;

 private:
  std::filesystem::path edits_path_;
  std::filesystem::path known_path_;
  int max_nesting_ = io::kMaxNesting;
  std::vector<gel::KnownSpot> known_;
};

/// One frame as grey values.
[[nodiscard]] inline Image<float> gel_image(Context& context, const io::Array& scan) {
  if (scan.extent().z > 1)
    io::refuse_file(scan.source, "holds {} frames but a gel is one; save that alone", scan.extent().z);
  return io::to_grey(context, scan);
}

}  // namespace biokern::cli

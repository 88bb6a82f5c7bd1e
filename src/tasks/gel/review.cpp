#include "tasks/gel/review.hpp"

#include "io/gel/brightness.hpp"
#include "io/gel/columns.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList GelReview::flags() {
  return {option("edits", edits_path_, "An edits.json that adds, deletes, splits or merges spots"),
          option("known-spots", known_path_, "A sheet with x, y, pi and weight_kda, to calibrate both axes"),
          io::nesting_option(max_nesting_)};
}

void GelReview::read(Run& run) {
  if (!edits_path_.empty()) {
    run.add_input("edits", edits_path_);
    edits = io::read_edits(edits_path_, max_nesting_);
  }
  if (!known_path_.empty()) {
    run.add_input("known spots", known_path_);
    known_ = io::read_known_spots(known_path_);
    io::check_known_spot_columns(run.context, known_path_);
  }
}

Table GelReview::calibrated(Table table) const {
  gel::calibrate(table, known_);
  return table;
}

void GelReview::save(Run& run, const gel::Result& result) const {
  io::write_edits(run.file("edits.json"), edits);
  const io::Scalar type = result.spots.size() <= 65535 ? io::Scalar::u16 : io::Scalar::i32;
  const io::Array labels = io::as_array(result.labels);
  io::write(run.context, run.file("labels.tif"), io::to_scalar(run.context, labels, type));
}

Loaded<float> read_gel(Context& context, const Source& source, const io::ReadOptions& options) {
  Loaded<float> scan;
  if (source.array && source.array->channels == 1) {
    scan = source.grey(context, options);
  } else {
    io::ReadOptions measuring = options;
    measuring.purpose = io::Purpose::measuring;
    const io::Array values = source.read(context, measuring);
    scan = {.header = values, .storage = io::to_brightness(context, values)};
    scan.pixels = scan.storage;
  }
  if (scan.pixels.shape.z > 1)
    io::refuse_file(source.name(), "holds {} frames but a gel is one; save that alone", scan.pixels.shape.z);
  return scan;
}

}  // namespace biokern::tasks

// `needle` and `water`: alignment with the defaults and formats of those EMBOSS programs.
#pragma once

#include "biokern/io/align.hpp"

namespace biokern::tasks {

struct NeedleInput {
  /// A file, `stdin`, or `asis:LETTERS`.
  std::string address;
  /// From 1, both included; negative ones count from the end, and 0 is the end itself.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool reverse = false;
  bool nucleotide = false;
  bool protein = false;
  bool upper = false;
  bool lower = false;
  std::string id;
  std::string format;
};

enum class NeedleFormat : std::uint8_t { srspair, pair, fasta, score, sam };

struct NeedleArguments {
  [[nodiscard]] std::string_view program() const { return mode == align::Mode::local ? "water" : "needle"; }

  align::Mode mode = align::Mode::global;
  std::array<NeedleInput, 2> inputs;
  std::string outfile;
  double gap_open = 10;
  double gap_extend = 0.5;
  std::string datafile;
  bool end_weight = false;
  double end_open = 10;
  double end_extend = 0.5;
  bool brief = true;
  NeedleFormat format = NeedleFormat::srspair;
  std::int64_t width = 50;
  bool automatic = false;
  bool to_stdout = false;
  bool filter = false;
  Method method = Method::best;
  bool help = false;
  bool version = false;
  /// The arguments as needle lists them in its header.
  std::vector<std::string> echo;
};

/// Streams the result to its file, or to `standard_output`. Throws InvalidInput.
void needle(Context& context, NeedleArguments arguments, const io::TextSink& standard_output);

}  // namespace biokern::tasks

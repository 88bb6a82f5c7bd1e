// biokern align
#include "cli/align/destination.hpp"

namespace biokern::cli {
namespace {

class Align : public Command {
 public:
  OptionList positionals() override {
    return {option("query", query_, "FASTA or FASTQ, plain or gzipped; - for standard input").required(),
            option("target", target_, "The same").required()};
  }

  OptionList flags() override {
    return describe(options_) + io::describe(stream_) +
           OptionList{option("output", output_, "Write to this file, whole or not at all, instead of standard output")};
  }

  void run(Context& context) override {
    if (query_ == "-" && target_ == "-") refuse("only one of query and target can be standard input");
    const auto source = [](const io::Path& path) { return path == "-" ? io::Path("/dev/stdin") : path; };
    Destination destination(output_, {query_, target_, options_.matrix});
    const align::Options used =
        io::align_files(context, source(query_), source(target_), options_, stream_, destination.sink());
    destination.commit();
    if (options_.match || !options_.matrix.empty()) return;
    fmt::print(
        stderr, "biokern: scored with {} --gap-open {} --gap-extend {}\n",
        used.match ? fmt::format("--match {} --mismatch {}", *used.match, *used.mismatch) : "--matrix " + used.matrix,
        *used.gap_open, *used.gap_extend);
  }

 private:
  io::Path query_;
  io::Path target_;
  io::Path output_;
  align::Options options_;
  io::AlignmentStreamOptions stream_;
};

const Registered<Align> registered(
    {"align", "Align DNA or protein sequences globally and exactly",
     "biokern align reads.fq.gz windows.fa --paired --match 2 --mismatch -4 --gap-open 6 "
     "--gap-extend 2 --format sam"});

}  // namespace
}  // namespace biokern::cli

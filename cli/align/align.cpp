// biokern align
#include "cli/align/destination.hpp"
#include "cli/run.hpp"
#include "cli/shard.hpp"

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
           OptionList{
               shard_option(shard_, "Align only part I of N, from 0; the outputs joined by cat are the whole one"),
               option("output", output_, "Write to this file, whole or not at all, instead of standard output")};
  }

  void run(Context& context) override {
    if (query_ == "-" && target_ == "-") refuse("only one of query and target can be standard input");
    Destination destination(output_, {query_, target_, options_.matrix});
    const align::Options used = stream_to(context, destination.sink());
    destination.commit();
    if (options_.match || !options_.matrix.empty()) return;
    fmt::print(
        stderr, "biokern: scored with {} --gap-open {} --gap-extend {}\n",
        used.match ? fmt::format("--match {} --mismatch {}", *used.match, *used.mismatch) : "--matrix " + used.matrix,
        *used.gap_open, *used.gap_extend);
  }

  bool fits_batch() override { return true; }

  void run_into(Context& context, const io::Path& folder) override {
    if (query_ == "-" || target_ == "-") refuse("a batch has no standard input; name a file");
    Run run(context, "align", {folder});
    run.add_input("query", query_);
    run.add_input("target", target_);
    constexpr std::array kExtensions{"tsv", "paf", "sam", "txt"};
    io::OutputFile file(
        run.file(fmt::format("alignments.{}", kExtensions.at(static_cast<std::size_t>(stream_.format)))));
    align::Options used =
        run.timed("compute", [&] { return stream_to(context, [&](std::string_view text) { file.write(text); }); });
    file.close();
    run.record(describe(used) + io::describe(stream_) + OptionList{shard_option(shard_, "")});
    run.finish();
  }

 private:
  align::Options stream_to(Context& context, const io::TextSink& sink) const {
    const auto source = [](const io::Path& path) { return path == "-" ? io::Path("/dev/stdin") : path; };
    if (shard_.count == 1) return io::align_files(context, source(query_), source(target_), options_, stream_, sink);
    return io::align_shard(context, source(query_), source(target_), options_, stream_, shard_.index, shard_.count,
                           sink);
  }

  Shard shard_;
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

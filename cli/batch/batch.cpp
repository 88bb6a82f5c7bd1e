// `biokern batch`.
#include <algorithm>

#include "cli/batch/summary.hpp"
#include "cli/batch/supervisor.hpp"
#include "io/staging.hpp"
#include "tasks/shard.hpp"

namespace biokern::cli::batch {
namespace {

namespace fs = std::filesystem;

class Batch : public Command {
 public:
  Batch()
      : Command({"batch", "Run the rows of a manifest, and carry on where an earlier run stopped",
                 "biokern batch cohort.csv -o results"}) {}

  OptionList positionals() override {
    return {option("manifest", manifest_, "A sheet with id, command, input, and other arguments by their names")
                .required()};
  }

  OptionList flags() override {
    return {
        option("output", output_, "Folder for summary.csv, report.html and a folder for each row").required(),
        shard_option(shard_, "Run only rows I, I+N, I+2N and so on, counting from 0; shards may share the folder"),
        option("jobs", jobs_, "Rows at once; 0 takes one for each core, up to 16", between(0, 1024)),
        option("no-report", no_report_, "For rows that do not say: leave out overlay.png and report.html"),
        option("identifiable", identifiable_, "For rows that do not say: let results and the summary name input files"),
        option("time-limit", time_limit_s_, "Seconds after which a row is ended and reported as failed", above(0)),
        method_option(method_),
        option("no-summary", no_summary_, "Leave summary.csv and the cohort page to a later run"),
        option("summary-only", summary_only_, "Compute nothing; write summary.csv and the cohort page"),
        option("allow-failures", allows_failures_, "Exit with 0 although rows have failed")};
  }

  [[nodiscard]] bool makes_own_contexts() const override { return true; }

  void run(Context& context) override {
    if (no_summary_ && summary_only_) refuse("give either --no-summary or --summary-only");
    if (output_.empty()) refuse("--output is empty; name a folder");
    if (io::same_file(manifest_, output_ / kSummary))
      io::refuse_file(manifest_, "would be replaced by the batch's summary; rename it");
    const std::vector<Row> rows = read_manifest(manifest_, defaults());
    const Store store(fs::absolute(output_));
    // Every relative path in a row, whatever option it is for, is then relative to the manifest.
    fs::current_path(fs::absolute(manifest_).parent_path());

    std::vector<const Row*> all;
    Job job{store, {}, resources, context.threads(), jobs_, time_limit_s_};
    for (const Row& row : rows) {
      if (is_in_shard(all.size())) job.rows.push_back(&row);
      all.push_back(&row);
    }
    const Board board(job.rows.size());
    try {
      if (!summary_only_) supervise(context, job, board);
    } catch (const Cancelled&) {
      if (!no_summary_) write_summary(context, store, all);
      fail("interrupted; run the same command again to carry on");
    }
    if (no_summary_) return conclude(job, board, survey(context, store, job.rows).statuses);
    std::vector<Status> statuses = write_summary(context, store, all);
    std::vector<Status> own;
    for (std::size_t i = 0; i < statuses.size(); ++i) {
      if (is_in_shard(i)) own.push_back(std::move(statuses[i]));
    }
    conclude(job, board, own);
  }

 private:
  [[nodiscard]] bool is_in_shard(std::size_t row) const {
    return static_cast<Index>(row) % shard_.count == shard_.index;
  }

  [[nodiscard]] Cells defaults() const {
    Cells cells;
    if (no_report_) cells["no_report"] = "true";
    if (identifiable_) cells["identifiable"] = "true";
    if (method_ == Method::paper) cells["method"] = "paper";
    return cells;
  }

  /// Says how the job's rows ended, and throws unless all have a result.
  void conclude(const Job& job, const Board& board, const std::vector<Status>& statuses) const {
    constexpr Index kMostShown = 10;
    Index failed = 0;
    for (std::size_t i = 0; i < statuses.size(); ++i) {
      if (statuses[i].kind == Status::Kind::failed && failed++ < kMostShown)
        fmt::print(stderr, "biokern: {}: {}\n", job.rows[i]->id, statuses[i].message);
    }
    const auto count = [&](Status::Kind kind) { return std::ranges::count(statuses, kind, &Status::kind); };
    const Index pending = count(Status::Kind::pending);
    const auto computed = std::ssize(board.rows_at(Stage::computed));
    const Index unchanged = std::max<Index>(std::ssize(statuses) - computed - failed - pending, 0);
    fmt::print(stderr, "biokern: {} computed, {} unchanged, {} failed; {} flagged\n", computed, unchanged, failed,
               count(Status::Kind::flagged));
    const std::string where = no_summary_ ? "" : fmt::format("; see {}", (output_ / kPage).string());
    if (failed > 0 && !allows_failures_) fail("{} of {} rows failed{}", failed, statuses.size(), where);
    if (pending > 0)
      fail("{} of {} rows have not run with their present inputs and settings{}", pending, statuses.size(), where);
  }

  io::Path manifest_;
  io::Path output_;
  tasks::Shard shard_;
  int jobs_ = 0;
  double time_limit_s_ = 3600;
  Method method_ = Method::best;
  bool no_report_ = false;
  bool identifiable_ = false;
  bool no_summary_ = false;
  bool summary_only_ = false;
  bool allows_failures_ = false;
};

}  // namespace
}  // namespace biokern::cli::batch

void biokern::cli::add_batch_command(Commands& commands) { commands.push_back(std::make_unique<batch::Batch>()); }

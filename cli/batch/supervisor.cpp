#include "cli/batch/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace biokern::cli::batch {
namespace {

[[noreturn]] void be_child(const Job& job, const Board& board, Stage stage, pid_t parent) {
  // Only the parent takes requests to stop, so that one sent to the whole process group counts once.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    if (getppid() == parent) work(job, board, stage);
  } catch (const std::exception& error) {
    auto& fault = board.common().fault;
    std::string_view(error.what()).copy(fault.data(), fault.size() - 1);
    board.common().fault_is_usage = dynamic_cast<const InvalidInput*>(&error) != nullptr;
  }
  _exit(0);
}

struct Ending {
  /// As `waitpid` gives it.
  int status = 0;
  /// The rows for which the child was killed.
  std::vector<std::size_t> overdue;
};

/// Returns when `pipe` closes, with the rows that passed the time limit.
std::vector<std::size_t> watch_child(Context& context, const Job& job, const Board& board, pid_t child, int pipe) {
  // Time is counted in waits, so that none passes while the batch is suspended.
  constexpr int kWaitMs = 100;
  constexpr int kWaitsToStop = 5;
  std::vector<Index> waits(job.rows.size());
  std::vector<std::size_t> overdue;
  int stopping = 0;
  for (pollfd ending{pipe, POLLIN}; poll(&ending, 1, kWaitMs) <= 0;) {
    try {
      context.progress("rows", board.finished_share());
    } catch (const Cancelled&) {
      board.common().stop = true;
    }
    for (const std::size_t row : board.rows_at(Stage::running)) {
      if (static_cast<double>(++waits[row] * kWaitMs) > 1000 * job.time_limit_s) overdue.push_back(row);
    }
    if (!overdue.empty() || (board.common().stop && ++stopping > kWaitsToStop)) {
      kill(child, SIGKILL);
      break;
    }
  }
  return overdue;
}

Ending run_child(Context& context, const Job& job, const Board& board, Stage stage) {
  // The pipe closes when the child ends, in whatever way.
  std::array<int, 2> pipe{};
  const pid_t parent = getpid();
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = pipe2(pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (child == 0) be_child(job, board, stage, parent);
  close(pipe[1]);
  Ending ending{.overdue = watch_child(context, job, board, child, pipe[0])};
  close(pipe[0]);
  waitpid(child, &ending.status, 0);
  return ending;
}

void record_failure(Context& context, const Job& job, const Board& board, std::size_t row, const std::string& message) {
  Lock lock = job.store.lock(*job.rows[row]);
  lock.take([&] { context.check_cancelled(); });
  job.store.record_failure(*job.rows[row], message);
  board[row] = Stage::failed;
}

std::string cause_of(int status) {
  return WIFSIGNALED(status) ? fmt::format("signal {}, {}", WTERMSIG(status), strsignal(WTERMSIG(status)))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace

void supervise(Context& context, const Job& job, const Board& board) {
  const Board::Common& common = board.common();
  while (true) {
    const Stage stage = board.rows_at(Stage::suspect).empty() ? Stage::waiting : Stage::suspect;
    if (board.rows_at(stage).empty()) return;
    const auto [status, overdue] = run_child(context, job, board, stage);
    if (common.stop) throw Cancelled();
    context.check_cancelled();
    if (common.fault_is_usage) refuse("{}", common.fault.data());
    if (common.fault.front() != '\0') fail("{}", common.fault.data());

    const std::vector<std::size_t> cut_short = board.rows_at(Stage::running);
    if (status != 0 && cut_short.empty() && overdue.empty())
      fail("the process that computes ended between rows ({}); run the batch again", cause_of(status));
    for (const std::size_t row : cut_short) {
      if (std::ranges::count(overdue, row) > 0) {
        record_failure(context, job, board, row,
                       fmt::format("it was ended at the time limit of {} s; check its files, or raise --time-limit",
                                   job.time_limit_s));
      } else if (!overdue.empty()) {
        board[row] = stage;
      } else if (stage == Stage::suspect) {
        record_failure(context, job, board, row,
                       fmt::format("the process died on this row, also when it ran alone ({}); check that its "
                                   "files are whole, and the limits on memory and time",
                                   cause_of(status)));
      } else {
        board[row] = Stage::suspect;
      }
    }
  }
}

}  // namespace biokern::cli::batch

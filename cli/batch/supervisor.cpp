#include "cli/batch/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

/// Returns the child's wait status.
int run_child(Context& context, const Job& job, const Board& board, Stage stage) {
  // The pipe closes when the child ends, in whatever way.
  std::array<int, 2> pipe{};
  const pid_t parent = getpid();
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = pipe2(pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (child == 0) be_child(job, board, stage, parent);
  close(pipe[1]);
  for (pollfd ending{pipe[0], POLLIN}; poll(&ending, 1, 100) <= 0;) {
    try {
      context.progress("rows", board.finished_share());
    } catch (const Cancelled&) {
      board.common().stop = true;
    }
  }
  close(pipe[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return status;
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
    const int status = run_child(context, job, board, stage);
    if (common.stop) throw Cancelled();
    context.check_cancelled();
    if (common.fault_is_usage) refuse("{}", common.fault.data());
    if (common.fault.front() != '\0') fail("{}", common.fault.data());

    const std::vector<std::size_t> cut_short = board.rows_at(Stage::running);
    if (status != 0 && cut_short.empty())
      fail("the process that computes ended between rows ({}); run the batch again", cause_of(status));
    for (const std::size_t row : cut_short) {
      board[row] = stage == Stage::suspect ? Stage::failed : Stage::suspect;
      if (stage != Stage::suspect) continue;
      Lock lock = job.store.lock(*job.rows[row]);
      lock.take([&] { context.check_cancelled(); });
      job.store.record_failure(*job.rows[row],
                               fmt::format("the process died on this row, also when it ran alone ({}); check that its "
                                           "files are whole, and the limits on memory and time",
                                           cause_of(status)));
    }
  }
}

}  // namespace biokern::cli::batch

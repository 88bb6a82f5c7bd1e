// The program: signals, the progress bar, messages and the exit status.
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "cli/arguments.hpp"

namespace biokern::cli {
namespace {

std::atomic<Context*> running = nullptr;

/// The first Ctrl-C or termination request unwinds the command, which removes its partial output; a second one kills.
class Interruptible {
 public:
  explicit Interruptible(Context& context) {
    running = &context;
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) {
      if (Context* target = running) target->cancel();
    };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() { running = nullptr; }
};

/// Shows progress on a terminal for work that takes a while, and the warnings once the command has ended.
class Messages {
 public:
  explicit Messages(Context& context) : context_(context) {
    if (isatty(STDERR_FILENO) == 0) return;
    context.on_progress([this](std::string_view stage, double fraction) {
      if (Clock::now() < next_drawing_) return;
      next_drawing_ = Clock::now() + std::chrono::milliseconds(100);
      const std::string bar(static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * 30), '#');
      fmt::print(stderr, "\r[{:<30}] {:3.0f}% {}\033[K\r", bar, 100 * fraction, stage);
      drawn_ = true;
    });
  }
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;
  ~Messages() {
    if (drawn_) std::fputs("\033[K", stderr);
    for (const Warning& warning : context_.take_warnings()) {
      std::fprintf(stderr, "biokern: warning: %s\n", warning.message.with_flags.c_str());
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  Context& context_;
  Clock::time_point next_drawing_ = Clock::now() + std::chrono::milliseconds(300);
  bool drawn_ = false;
};

int report(const char* message, int status) {
  std::fprintf(stderr, "biokern: %s\n", message);
  return status;
}

int run(std::vector<std::string> words) {
  try {
    const std::unique_ptr<Command> command = parse_arguments(std::move(words));
    if (!command) return 0;
    const Resources& resources = command->resources;
    Context context(command->makes_own_contexts() ? Device{Backend::cpu} : resources.device, resources.threads);
    const Interruptible interruptible(context);
    const Messages messages(context);
    command->run(context);
    return 0;
  } catch (const InvalidInput& error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a smaller input or a larger machine", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}

}  // namespace
}  // namespace biokern::cli

int main(int count, char** words) { return biokern::cli::run({words, words + count}); }

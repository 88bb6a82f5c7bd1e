// The program: signals, the progress bar, messages and the exit status.
#include <fmt/core.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "cli/arguments.hpp"
#include "io/abandon.hpp"

namespace biokern::cli {
namespace {

std::atomic<Context*> running = nullptr;
/// Posted by a signal, and when the command ends.
sem_t events;

/// The first Ctrl-C or termination request unwinds the command, which removes its partial output; a second one kills.
class Interruptible {
 public:
  /// With `has_deadline`, a command that is slow to unwind is cut short. That takes a thread.
  Interruptible(Context& context, bool has_deadline) {
    running = &context;
    sem_init(&events, 0, 0);
    if (has_deadline) watchdog_ = std::jthread(end_if_slow);
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) {
      if (Context* target = running) target->cancel();
      sem_post(&events);
    };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() {
    running = nullptr;
    sem_post(&events);
  }

 private:
  static void end_if_slow() {
    while (sem_wait(&events) != 0) continue;
    for (int waited = 0; running != nullptr; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      if (waited < 40) continue;
      io::abandon_outputs();
      std::fputs("biokern: interrupted\n", stderr);
      _exit(1);
    }
  }

  std::jthread watchdog_;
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
    const Interruptible interruptible(context, !command->makes_own_contexts());
    const Messages messages(context);
    command->run(context);
    return 0;
  } catch (const InvalidInput& error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a smaller input or a larger machine", 1);
  } catch (const std::filesystem::filesystem_error& error) {
    return report(fmt::format("cannot use '{}': {}", error.path1().string(), error.code().message()).c_str(), 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}

}  // namespace
}  // namespace biokern::cli

int main(int count, char** words) { return biokern::cli::run({words, words + count}); }

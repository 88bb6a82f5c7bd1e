#include "python/src/worker.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "python/src/gpu.hpp"

namespace biokern::python {
namespace {

unsigned long main_thread = 0;
/// The context that the main thread waits for.
std::atomic<Context*> interruptible = nullptr;
struct sigaction pythons_action;
/// The GIL guards these two.
std::vector<Context*> running;
bool is_exiting = false;

void on_interrupt(int number) {
  pythons_action.sa_handler(number);
  if (Context* context = interruptible) context->cancel();
}

/// Python's handler only notes a signal, so for this object's lifetime ours also cancels the context.
class Interruptible {
 public:
  explicit Interruptible(Context& context) {
    if (PyThread_get_thread_ident() != main_thread || interruptible) return;
    sigaction(SIGINT, nullptr, &pythons_action);
    const auto handler = pythons_action.sa_handler;
    if ((pythons_action.sa_flags & SA_SIGINFO) != 0 || handler == SIG_DFL || handler == SIG_IGN) return;
    struct sigaction ours = pythons_action;
    ours.sa_handler = on_interrupt;
    interruptible = &context;
    is_installed_ = sigaction(SIGINT, &ours, nullptr) == 0;
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() {
    if (!is_installed_) return;
    sigaction(SIGINT, &pythons_action, nullptr);
    interruptible = nullptr;
  }

 private:
  bool is_installed_ = false;
};

/// What `work` threw, if anything.
std::exception_ptr thrown_by(FunctionRef<void()> work) {
  try {
    work();
    return {};
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

void set_main_thread(unsigned long identifier) {
  main_thread = identifier;
  running.clear();
}

void end_background_calls() {
  is_exiting = true;
  for (Context* context : running) context->cancel();
  while (!running.empty()) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release no_gil;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Worker::Worker(std::string_view device, int threads) : context(parse_device(device), threads) {}

void Worker::set_progress(nb::object callback) {
  progress_ = std::move(callback);
  if (progress_.is_none()) {
    context.on_progress({});
    return;
  }
  context.on_progress([this](std::string_view stage, double fraction) {
    const nb::gil_scoped_acquire gil;
    if (!progress_error_)
      progress_error_ = thrown_by([&] { progress_(nb::str(stage.data(), stage.size()), fraction); });
    if (progress_error_) context.cancel();
  });
}

std::exception_ptr Worker::attempt(FunctionRef<void()> work) {
  const Interruptible interrupts(context);
  if (is_exiting && PyThread_get_thread_ident() != main_thread) PyErr_SetNone(PyExc_SystemExit);
  if (PyErr_Occurred() || PyErr_CheckSignals() != 0) return std::make_exception_ptr(nb::python_error());
  running.push_back(&context);
  const std::exception_ptr error = thrown_by([&] {
    const nb::gil_scoped_release no_gil;
    work();
    if (context.used_device().backend == Backend::cuda) finish_gpu_work(context);
  });
  std::erase(running, &context);
  return error;
}

void Worker::perform(FunctionRef<void()> work) {
  while (true) {
    const std::exception_ptr error = attempt(work);
    // A cancellation that came too late for this call must not hit the next.
    static_cast<void>(thrown_by([&] { context.check_cancelled(); }));
    if (progress_error_) std::rethrow_exception(std::exchange(progress_error_, {}));
    if (!error) return;
    try {
      std::rethrow_exception(error);
    } catch (const Cancelled&) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  }
}

void Worker::save(const io::Path& target, FunctionRef<void(const io::Path&)> write) {
  writing([&] {
    perform([&] {
      io::StagedFile file(target, {});
      write(file.path());
      file.commit();
    });
  });
}

void writing(FunctionRef<void()> work) {
  try {
    work();
  } catch (const InvalidInput&) {
    throw;
  } catch (const GpuOutOfMemory&) {
    throw;
  } catch (const std::runtime_error& error) {
    PyErr_Format(PyExc_OSError, "%s", error.what());
    throw nb::python_error();
  }
}

}  // namespace biokern::python

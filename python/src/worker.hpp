// A context as Python uses it: without the GIL, with a progress callback, and stopped by Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <optional>

#include "biokern/core.hpp"
#include "core/function_ref.hpp"
#include "io/staging.hpp"

namespace biokern::python {

namespace nb = nanobind;

/// Serves one call at a time; the Python side lends it out.
class Worker {
 public:
  Worker(std::string_view device, int threads);

  /// Returns `work()`, which runs without the GIL and has finished on the GPU too.
  ///
  /// A signal cancels it. If the signal's Python handler then raises nothing, `work` starts again.
  template <class Work>
  auto run(const Work& work) {
    std::optional<decltype(work())> result;
    perform([&] { result.emplace(work()); });
    return std::move(*result);
  }
  void perform(FunctionRef<void()> work);

  /// `write(path)` makes the file, which appears whole or not at all.
  void save(const io::Path& target, FunctionRef<void(const io::Path&)> write);

  /// None for no callback. What it raises ends the running call.
  void set_progress(nb::object callback);

  Context context;

 private:
  /// What `work` threw, if anything.
  std::exception_ptr attempt(FunctionRef<void()> work);

  nb::object progress_;
  std::exception_ptr progress_error_;
};

/// Turns the failures of `work` into an OSError.
void writing(FunctionRef<void()> work);

/// Names the thread that Python's signal handlers run on, at import and after a fork.
void set_main_thread(unsigned long identifier);
/// Before the interpreter ends: makes the calls of daemon threads raise SystemExit, and waits for that.
void end_background_calls();

}  // namespace biokern::python

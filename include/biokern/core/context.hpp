// The context that every computation runs in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "biokern/core/error.hpp"

namespace biokern {

/// The library's version, such as "0.1.0".
[[nodiscard]] std::string_view version();

enum class Backend : std::uint8_t {
  automatic,  ///< The GPU where that is faster, counting its start-up; otherwise `cpu`.
  reference,  ///< Scalar and single-threaded: the oracle for the other two.
  cpu,        ///< SIMD and threads.
  cuda,       ///< An NVIDIA GPU; never falls back.
};

struct Device {
  Backend backend = Backend::automatic;
  /// Which GPU, among the visible ones.
  int index = 0;
};

/// "auto", "reference", "cpu" or "cuda:N".
[[nodiscard]] std::string to_string(Device device);
/// The inverse of `to_string`; "cuda" is "cuda:0". Throws InvalidInput.
[[nodiscard]] Device parse_device(std::string_view text);
/// The number of GPUs that this build can use.
[[nodiscard]] int gpu_count();

/// Where data lives.
enum class Memory : std::uint8_t {
  host,    ///< Ordinary memory.
  pinned,  ///< Host memory that the GPU can copy without staging.
  device,  ///< GPU memory.
};

class Runtime;

/// Owns the back end, threads, GPU streams, pooled memory, progress and cancellation.
///
/// Keep one across calls: later calls reuse its memory, and CUDA starts once. A context runs one computation at a
/// time; `cancel`, `warn`, `progress` and `allocate` may be called from any thread.
class Context {
 public:
  /// Receives the name of the running stage and its finished share, from 0 to 1. Calls never overlap.
  using Progress = std::function<void(std::string_view stage, double fraction)>;

  /// With `threads` 0, uses every core granted to the process. Throws InvalidInput if `device` is an unusable GPU.
  explicit Context(Device device = {}, int threads = 0);
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] Device requested_device() const;
  /// The device that ran the latest computation.
  [[nodiscard]] Device used_device() const;
  [[nodiscard]] int threads() const;

  void on_progress(Progress callback);
  /// Reports progress, then throws Cancelled if `cancel` was called.
  void progress(std::string_view stage, double fraction);

  /// Makes the running computation, or else the next one, throw Cancelled. Safe in a signal handler.
  void cancel() noexcept;
  /// Throws Cancelled, once for each `cancel`.
  void check_cancelled();

  /// Records something that the user should know about a result. Repeats are dropped.
  void warn(Warning warning);
  /// The warnings since they were last taken.
  [[nodiscard]] std::vector<Warning> warnings() const;
  [[nodiscard]] std::vector<Warning> take_warnings();

  /// Uninitialised, 64-byte aligned memory that returns to the context's pool and may outlive the context.
  [[nodiscard]] std::shared_ptr<std::byte> allocate(std::size_t bytes, Memory memory = Memory::host);

  /// The back ends' side of the context.
  [[nodiscard]] Runtime& runtime() { return *runtime_; }

 private:
  std::unique_ptr<Runtime> runtime_;
};

/// Uninitialised, 64-byte aligned host memory outside any pool.
[[nodiscard]] std::shared_ptr<std::byte> allocate(std::size_t bytes);

}  // namespace biokern

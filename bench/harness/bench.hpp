// Timing ourselves beside a peer: in one run, on one input, after checking that the answers agree.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "biokern/core.hpp"

namespace biokern::bench {

/// An H200's measured ceilings, for the floors of GPU rows.
inline constexpr double kDeviceBytesPerSecond = 4.1e12;
inline constexpr double kBusBytesPerSecond = 50e9;
inline constexpr double kDpxInstructionsPerSecond = 16.6e12;
/// This machine's memory copy rate on one thread, in bytes read plus bytes written.
[[nodiscard]] double host_bytes_per_second();
/// Its rate of operations on single bytes, in the widest vectors that it has.
[[nodiscard]] double host_operations_per_second();

struct Measurement {
  double seconds = 0;
  /// The rise in resident host memory during the first run.
  double peak_bytes = 0;
};

/// The median of warm runs that fill about half a second; a run of several seconds is timed once.
[[nodiscard]] Measurement measure(const std::function<void()>& work);

/// Runs a program to its end; throws if it fails. Its output is dropped.
void run_command(const std::vector<std::string>& words);
[[nodiscard]] Measurement measure_command(const std::vector<std::string>& words);
/// The `biokern` beside this benchmark.
[[nodiscard]] std::string executable();

/// Runs bench/`script` with the Python in BIOKERN_PYTHON, or python3. The script ends with `timing.report(work)`
/// and hands its answer back through files. Empty, with a remark, if its packages are missing.
[[nodiscard]] std::optional<Measurement> measure_python(const std::string& script,
                                                        const std::vector<std::string>& words);

/// The same for a script that is timed whole, with Python's start and its imports.
[[nodiscard]] std::optional<Measurement> measure_python_script(const std::string& script,
                                                               const std::vector<std::string>& words);
[[nodiscard]] std::string python();

/// A path in a temporary folder that goes when the benchmark ends.
[[nodiscard]] std::filesystem::path scratch(const std::string& name);
/// `relative` below the folder that BIOKERN_DATA names; empty, with a remark, if it is not there.
[[nodiscard]] std::filesystem::path real_data(const std::string& relative);

/// Ends the benchmark with a failure unless the answers `agree`.
void require(bool agree, const std::string& what);

/// A back end to time, with a fresh context.
struct Contender {
  /// "reference", "cpu, 1 thread", "cpu, 16 threads" or "cuda".
  std::string name;
  Context context;

  [[nodiscard]] bool is_gpu() const { return context.requested_device().backend == Backend::cuda; }
  /// The fastest that it can be given bytes from host memory, if every thread had the bandwidth of a lone one.
  [[nodiscard]] double bytes_per_second() const {
    return is_gpu() ? kBusBytesPerSecond : context.threads() * host_bytes_per_second();
  }
};

/// The back ends that this machine has, without those that BIOKERN_BENCH_DEVICES (as in "cpu,cuda") leaves out.
[[nodiscard]] std::vector<Contender> contenders(bool with_reference = true);

/// A Markdown table of implementations of one workload, printed row by row.
class Comparison {
 public:
  struct Extras {
    /// The earlier row that the speed is a multiple of; the first row if empty.
    std::string versus;
    /// The least time that the bytes or operations allow.
    double floor_seconds = 0;
    std::string remark;
  };

  explicit Comparison(const std::string& workload);

  void add(const std::string& name, Measurement measurement, const Extras& extras);
  void add(const std::string& name, Measurement measurement) { add(name, measurement, {}); }

 private:
  std::vector<std::pair<std::string, double>> seconds_;
};

/// `const Benchmark paper("paper", [] { ... });` at namespace scope. The program's arguments select by name.
struct Benchmark {
  Benchmark(std::string name, void (*run)());
};

}  // namespace biokern::bench

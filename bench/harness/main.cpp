// Selecting benchmarks and printing their tables.
#include <hwy/targets.h>

#include <map>

#include "core/fail.hpp"
#include "harness/bench.hpp"
#include "harness/relay.hpp"
#include "io/staging.hpp"

namespace biokern::bench {
namespace {

std::map<std::string, void (*)()>& benchmarks() {
  static std::map<std::string, void (*)()> all;
  return all;
}

std::string duration(double seconds) {
  if (seconds <= 0) return "";
  return seconds >= 1 ? fmt::format("{:.3g} s", seconds) : fmt::format("{:.3g} ms", seconds * 1e3);
}

bool wanted(std::string_view device) {
  const char* devices = std::getenv("BIOKERN_BENCH_DEVICES");
  return !devices || std::string_view(devices).find(device) != std::string_view::npos;
}

int run(const std::vector<std::string>& selection) {
  if (selection.size() > 1 && selection[0] == kPeakOf) {
    fmt::print("{}\n", peak_bytes_of({selection.begin() + 1, selection.end()}));
    return 0;
  }
  const std::int64_t targets = hwy::SupportedTargets();
  fmt::print("{} threads, {}, {} GPU(s)\n", Context().threads(), hwy::TargetName(targets & -targets), gpu_count());
  int status = 0;
  for (const auto& [name, benchmark] : benchmarks()) {
    const auto selects = [&title = name](const std::string& word) { return title.starts_with(word); };
    if (!selection.empty() && std::ranges::none_of(selection, selects)) continue;
    fmt::print("\n## {}\n", name);
    try {
      benchmark();
    } catch (const std::exception& error) {
      fmt::print("FAILED: {}\n", error.what());
      status = 1;
    }
  }
  return status;
}

}  // namespace

Benchmark::Benchmark(std::string name, void (*run)()) { benchmarks()[std::move(name)] = run; }

std::filesystem::path scratch(const std::string& name) {
  static const io::Staging folder(std::filesystem::temp_directory_path());
  return folder.path() / name;
}

std::filesystem::path real_data(const std::string& relative) {
  const char* folder = std::getenv("BIOKERN_DATA");
  if (folder && std::filesystem::exists(std::filesystem::path(folder) / relative)) {
    return std::filesystem::path(folder) / relative;
  }
  fmt::print("skipped: BIOKERN_DATA does not hold {}\n", relative);
  return {};
}

void require(bool agree, const std::string& what) {
  if (!agree) fail("the answers differ: {}", what);
}

std::vector<Contender> contenders(bool with_reference) {
  std::vector<Contender> all;
  if (with_reference && wanted("reference")) all.push_back({"reference", Context({Backend::reference}, 1)});
  if (wanted("cpu")) {
    all.push_back({"cpu, 1 thread", Context({Backend::cpu}, 1)});
    if (Context every_core({Backend::cpu}); every_core.threads() > 1) {
      all.push_back({fmt::format("cpu, {} threads", every_core.threads()), std::move(every_core)});
    }
  }
  if (wanted("cuda") && gpu_count() > 0) all.push_back({"cuda", Context({Backend::cuda})});
  return all;
}

Comparison::Comparison(const std::string& workload) {
  fmt::print("\n{}\n\n| Implementation | Time | Speed | Peak memory | Floor | |\n|---|--:|---|--:|--:|---|\n",
             workload);
}

void Comparison::add(const std::string& name, Measurement measurement, const Extras& extras) {
  seconds_.emplace_back(name, measurement.seconds);
  auto base = std::ranges::find(seconds_, extras.versus, &std::pair<std::string, double>::first);
  if (base == seconds_.end()) base = seconds_.begin();
  const double ratio = base->second / measurement.seconds;
  const std::string speed = base->first == name ? ""
                                                : fmt::format("{:.{}f}x {}", ratio,
                                                              ratio < 10    ? 2
                                                              : ratio < 100 ? 1
                                                                            : 0,
                                                              base->first);
  fmt::print("| {} | {} | {} | {:.1f} MB | {} | {} |\n", name, duration(measurement.seconds), speed,
             measurement.peak_bytes / 1e6, duration(extras.floor_seconds), extras.remark);
  std::fflush(stdout);
}

}  // namespace biokern::bench

int main(int count, char** words) { return biokern::bench::run({words + 1, words + count}); }

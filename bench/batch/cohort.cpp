#include "batch/cohort.hpp"

#include <algorithm>
#include <chrono>

#include "biokern/io.hpp"
#include "core/parallel.hpp"
#include "harness/relay.hpp"
#include "io/json.hpp"

namespace biokern::bench {
namespace {

/// Once only, since a second run would find its work done.
Measurement run_once(Words words, const Words& flags) {
  words.insert(words.begin(), executable());
  words.insert(words.end(), flags.begin(), flags.end());
  const auto start = std::chrono::steady_clock::now();
  const double peak = peak_bytes_of(words);
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), peak};
}

}  // namespace

Cohort::Cohort(Study study, int inputs) : study_(std::move(study)), inputs_(inputs) {
  for (int i = 0; i < inputs; ++i) {
    run_once(
        {"simulate", study_.simulation.front(), "--seed", std::to_string(i + 1), "-o", folder_ / std::to_string(i)},
        {study_.simulation.begin() + 1, study_.simulation.end()});
  }
}

Cohort::~Cohort() {
  // One after another, 100,000 folders can take half an hour on a disk that waits for each.
  std::error_code ignored;
  const std::vector<io::Path> rows(std::filesystem::directory_iterator(output(), ignored), {});
  Context context({Backend::cpu}, 48);
  parallel_tasks(context, std::ssize(rows), [&](Index i, int /*worker*/) { std::filesystem::remove_all(rows[i]); });
  std::filesystem::remove_all(folder_, ignored);
}

Measurement Cohort::run_anew(int rows, const Words& flags) {
  std::string text = fmt::format("id,{}\n", study_.columns);
  for (int row = 0; row < rows; ++row)
    text += fmt::format("r{},{}\n", row, fmt::format(fmt::runtime(study_.cells), row % inputs_));
  io::write_bytes(folder_ / "cohort.csv", text);
  std::filesystem::remove_all(output());
  const Measurement measurement = run_again(flags);
  const std::string summary = io::read_bytes(output() / "summary.csv");
  const bool all_done = summary.find(",failed,") == std::string::npos && summary.find(",pending,") == std::string::npos;
  require(all_done && std::ranges::count(summary, '\n') == rows + 1, "a row has no result");
  return measurement;
}

Measurement Cohort::run_again(const Words& flags) const {
  return run_once({"batch", folder_ / "cohort.csv", "-o", output()}, flags);
}

double Cohort::median_seconds(const std::string& timing, int rows) const {
  std::vector<double> seconds(rows);
  for (int row = 0; row < rows; ++row) {
    seconds[row] =
        io::Json::parse(io::read_bytes(output() / fmt::format("r{}/result.json", row)))["timings"].value(timing, 0.0);
  }
  std::ranges::sort(seconds);
  return seconds[rows / 2];
}

}  // namespace biokern::bench

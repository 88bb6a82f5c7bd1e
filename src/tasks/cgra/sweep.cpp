#include "tasks/cgra/sweep.hpp"

#include <algorithm>
#include <mutex>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "report/cgra.hpp"
#include "tasks/cgra/summary.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

constexpr std::size_t kMostPoints = 100'000;

}  // namespace

OptionList CgraSweep::describe_positionals() { return program.positionals(); }

OptionList CgraSweep::describe_flags() {
  return program.flags() + setup.flags() +
         OptionList{
             option("vary", axes_, "A parameter's values, as in cache.banks=1,2,4; repeat it for all combinations")
                 .required()};
}

void CgraSweep::read(Run& run) {
  setup.read(run);
  program.read(run, setup.options);
}

void CgraSweep::plan() {
  points_ = {Point{.machine = setup.machine}};
  parameters_.clear();
  for (const std::string& axis : axes_) {
    const auto parts = split(axis, '=');
    if (parts.size() != 2) refuse("--vary is '{}' but must be like cache.banks=1,2,4", axis);
    if (std::ranges::count(parameters_, parts[0]) > 0) refuse("--vary names {} twice; list its values once", parts[0]);
    parameters_.emplace_back(parts[0]);
    const auto values = split(parts[1], ',');
    if (points_.size() * values.size() > kMostPoints)
      refuse("--vary gives more than {} combinations; split the sweep", kMostPoints);
    for (const Point& outer : std::exchange(points_, {})) {
      for (const std::string_view value : values) {
        Point& point = points_.emplace_back(outer);
        cgra::set(point.machine, fmt::format("{}={}", parts[0], value));
        point.values.push_back(value);
      }
    }
  }
}

std::string CgraSweep::name_of(const Point& point) const {
  std::string name;
  for (std::size_t k = 0; k < parameters_.size(); ++k)
    name += fmt::format("{}{}={}", k == 0 ? "" : ", ", parameters_[k], point.values[k]);
  return name;
}

void CgraSweep::compute(Run& run) {
  plan();
  best_ = {};
  std::mutex mutex;
  double finished = 0;
  parallel_tasks(run.context, std::ssize(points_), [&](Index i, int) {
    Point& point = points_[i];
    cgra::Result result;
    try {
      result = cgra::simulate(run.context, program.graph, program.memory, point.machine, setup.options);
      point.counts = counts_of(result);
      point.utilization = result.utilization;
      point.interval = result.initiation_interval;
    } catch (const InvalidInput& error) {
      point.error = error.message();
    }
    const std::scoped_lock lock(mutex);
    if (result.cycles > 0 && (best_.cycles == 0 || std::pair{result.cycles, i} < std::pair{best_.cycles, fastest_})) {
      best_ = std::move(result);
      fastest_ = i;
    }
    run.context.progress("sweep", ++finished / static_cast<double>(points_.size()));
  });

  const auto has_failed = [](const Point& point) { return point.counts.empty(); };
  const auto failures = std::ranges::count_if(points_, has_failed);
  if (failures > 0) {
    const Point& first = *std::ranges::find_if(points_, has_failed);
    if (failures == std::ssize(points_)) refuse("no point of the sweep ran. With {}: {}", name_of(first), *first.error);
    run.context.warn({"failed_points", "vary",
                      say("{} of the {} points failed, and have their reasons in the column 'error'. With {}: {}",
                          failures, points_.size(), name_of(first), *first.error)});
  }
  tabulate();
  run.summary["runs"] = points_.size();
  run.summary["failed"] = failures;
  run.summary["least_cycles"] = best_.cycles;
  run.summary["fastest"] = name_of(points_[fastest_]);
}

void CgraSweep::tabulate() {
  table = {};
  for (std::size_t k = 0; k < parameters_.size(); ++k)
    table.add(parameters_[k], points_, [&](const Point& point) { return point.values[k]; });
  const bool is_complete = std::ranges::none_of(points_, [](const Point& point) { return point.counts.empty(); });
  const auto& names = points_[fastest_].counts;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (is_complete) {
      table.add(names[k].first, points_, [&](const Point& point) { return point.counts[k].second; });
    } else {
      table.add(names[k].first, points_, [&](const Point& point) -> double {
        return point.counts.empty() ? NAN : static_cast<double>(point.counts[k].second);
      });
    }
  }
  table.add("utilization", points_, &Point::utilization);
  table.add("initiation_interval", points_, &Point::interval);
  table.add("error", points_, [](const Point& point) {
    std::string reason = point.error ? point.error->with_flags : "";
    std::ranges::replace(reason, '\n', ' ');
    return reason;
  });
}

void CgraSweep::save(Run& run) {
  // As text, counts keep all their digits beside the gaps of failed points.
  Table exact = table;
  for (std::size_t k = 0; k < points_[fastest_].counts.size(); ++k) {
    std::vector<std::string> cells;
    cells.reserve(points_.size());
    for (const Point& point : points_)
      cells.push_back(point.counts.empty() ? "" : std::to_string(point.counts[k].second));
    exact.columns[parameters_.size() + k].values = std::move(cells);
  }
  io::write_csv(run.file("sweep.csv"), exact);
  io::write_machine(run.file("machine.json"), setup.machine);
  run.report("Sweep of a simulated array", [&](report::Page& page) {
    std::vector<report::SweepPoint> plotted;
    for (Point& point : points_) {
      const OptionList fields = describe(point.machine);
      report::SweepPoint& dot = plotted.emplace_back();
      dot.cycles = point.counts.empty() ? NAN : static_cast<double>(point.counts.front().second);
      for (const std::string& parameter : parameters_) {
        const std::string value = cgra::parameter(fields, parameter).format();
        dot.values.push_back(to_number(value).value_or(value == "true" ? 1 : 0));
      }
    }
    report::add_sweep(page, parameters_, plotted);
    page.table(exact);
    page.heading(fmt::format("The fastest: {}", name_of(points_[fastest_])));
    return report::add_map(page, best_, points_[fastest_].machine);
  });
}

}  // namespace biokern::tasks

// Choosing one series among a folder's DICOM files.
#include <map>
#include <set>

#include "core/text.hpp"
#include "io/dicom/stack.hpp"
#include "io/formats.hpp"
#include "io/vector3.hpp"

namespace biokern::io::dicom {
namespace {

std::string described(std::size_t position, const std::vector<Instance>& series) {
  const Instance& first = series.front();
  std::size_t frames = 0;
  for (const Instance& instance : series) frames += instance.frames.size();
  return fmt::format("{}: {}{} number {}{}, {} frames of {} such as {}", position, first.modality,
                     first.is_localizer ? " localizer" : "", first.series_number,
                     first.echo.empty() ? "" : ", echo " + first.echo, frames, to_string(first.header.extent()),
                     first.header.source.filename().string());
}

/// A film that has no place in the patient, such as a pullback, is never continued by another file of its series.
std::string film_of(const Instance& instance) {
  if (instance.frames.size() == 1 || (instance.frames[0].position_mm && !instance.header.polar)) return "";
  return instance.concatenation.empty() ? fmt::format("{:020} {}", instance.number, instance.uid)
                                        : instance.concatenation;
}

/// Takes out the pictures that scanners add to a reformatted series to show where its slices lie.
std::vector<Instance> take_reference_images(std::vector<Instance>& series) {
  std::map<std::string, std::size_t> types;
  for (const Instance& instance : series) ++types[instance.image_type];
  const Instance usual =
      std::ranges::max(series, {}, [&](const Instance& instance) { return types[instance.image_type]; });
  const auto belongs = [&](const Instance& instance) {
    if (4 * types[instance.image_type] > types[usual.image_type]) return true;
    const auto own = instance.frames[0].directions.value_or(std::array<Vector3, 2>{});
    const auto other = usual.frames[0].directions.value_or(std::array<Vector3, 2>{});
    return instance.header.shape == usual.header.shape && length(own[0] - other[0]) + length(own[1] - other[1]) < 0.01;
  };
  const auto odd = std::stable_partition(series.begin(), series.end(), belongs);
  std::vector<Instance> references(odd, series.end());
  series.erase(odd, series.end());
  return references;
}

/// Whether sorted positions are those of one scan, whose slices were taken in several passes.
bool tile_space(const std::vector<double>& depths, std::optional<double> thickness_mm) {
  const double mean = (depths.back() - depths.front()) / static_cast<double>(depths.size() - 1);
  const auto is_odd = [&](double a, double b) { return std::abs(b - a - mean) > 0.1 * mean; };
  return thickness_mm && mean > 0.9 * *thickness_mm && std::ranges::adjacent_find(depths, is_odd) == depths.end();
}

}  // namespace

bool choose_acquisition(const Path& source, std::vector<Instance>& series, const ReadOptions& options) {
  const auto directions = series[0].frames[0].directions;
  std::map<double, std::vector<double>> depths;
  std::vector<double> all;
  for (const Instance& instance : series) {
    for (const Frame& frame : instance.frames) {
      if (!directions || !frame.position_mm || !instance.acquisition) return false;
      all.push_back(std::round(1000 * dot(*frame.position_mm, cross((*directions)[0], (*directions)[1]))) / 1000);
      depths[*instance.acquisition].push_back(all.back());
    }
  }
  std::ranges::sort(all);
  std::vector<std::string> candidates;
  double covered_mm = 0;
  bool are_alike = true;
  for (auto& [number, own] : depths) {
    std::ranges::sort(own);
    covered_mm += own.back() - own.front();
    are_alike &= own == depths.begin()->second;
    candidates.push_back(fmt::format("\n  {}: acquisition {}, {} slices from {} to {} mm", candidates.size(), number,
                                     own.size(), own.front(), own.back()));
  }
  // Acquisitions that follow each other along the patient are one volume, and those on one grid are 4-D data.
  std::vector<std::vector<double>> by_start;
  by_start.reserve(depths.size());
  for (const auto& [number, own] : depths) by_start.push_back(own);
  std::ranges::sort(by_start);
  const bool overlap = std::ranges::adjacent_find(by_start, [](const auto& a, const auto& b) {
                         return b.front() <= a.back();
                       }) != by_start.end();
  if (are_alike || covered_mm == 0 || !overlap || tile_space(all, series[0].thickness_mm)) return false;
  if (!options.volume || *options.volume < 0 || *options.volume >= std::ssize(depths)) {
    refuse_file(source, "holds {} acquisitions that overlap; choose with --volume from 0 to {}:{}", depths.size(),
                depths.size() - 1, listing(candidates, 40));
  }
  const double chosen = std::next(depths.begin(), *options.volume)->first;
  std::erase_if(series, [&](const Instance& instance) { return instance.acquisition != chosen; });
  return true;
}

std::vector<Instance> choose_series(Context& context, const Path& source, std::vector<Instance> instances,
                                    const ReadOptions& options) {
  const std::string first_kind = instances.front().kind;
  std::vector<std::string> skipped;
  const auto skip = [&](const Instance& instance, std::string_view reason) {
    skipped.push_back(fmt::format("{} ({})", instance.header.source.filename().string(), reason));
  };
  // Localizers sort last.
  std::map<std::tuple<bool, std::optional<double>, std::string, std::string, std::string>, std::vector<Instance>>
      groups;
  std::vector<std::pair<std::string, Message>> unsupported;
  // Anonymisers may give every file one UID, so a duplicate must share its place too.
  std::set<std::tuple<std::string, double, std::optional<Vector3>>> seen;
  for (Instance& instance : instances) {
    if (instance.unsupported) {
      unsupported.emplace_back(instance.series_uid, *instance.unsupported);
      skip(instance, "in a form that is not read");
    } else if (instance.frames.empty()) {
      skip(instance, instance.kind);
    } else if (!seen.emplace(instance.uid, instance.number, instance.frames[0].position_mm).second &&
               !instance.uid.empty()) {
      skip(instance, "duplicate");
    } else {
      auto& group = groups[{instance.is_localizer, to_number(instance.series_number), instance.series_uid,
                            instance.echo, film_of(instance)}];
      group.push_back(std::move(instance));
    }
  }
  if (groups.empty() && !unsupported.empty()) throw InvalidInput(unsupported[0].second);
  if (groups.empty()) refuse_file(source, "is a DICOM object but no image ({}); name an image or a series", first_kind);

  std::vector<std::vector<Instance>> all;
  std::vector<std::string> candidates;
  for (auto& [key, series] : groups) {
    candidates.push_back("\n  " + described(all.size(), series));
    all.push_back(std::move(series));
  }
  const bool ambiguous = all.size() > 1 && all[1][0].is_localizer == all[0][0].is_localizer;
  if (options.series ? *options.series < 0 || *options.series >= std::ssize(all) : ambiguous) {
    refuse_file(source, "holds {} series, echoes or pullbacks; choose with --series from 0 to {}:{}", all.size(),
                all.size() - 1, listing(candidates, 40));
  }
  const std::size_t chosen = options.series.value_or(0);
  for (std::size_t i = 0; i < all.size() && !options.series; ++i) {
    for (const Instance& instance : all[i]) {
      if (i != chosen) skip(instance, "localizer");
    }
  }
  for (const auto& [series_uid, message] : unsupported) {
    // What is left must be neither a part of the series, nor only its localizer.
    if (series_uid == all[chosen][0].series_uid || (all[chosen][0].is_localizer && !options.series))
      throw InvalidInput(message);
  }
  for (const Instance& instance : take_reference_images(all[chosen])) skip(instance, "reference image");
  if (!skipped.empty())
    context.warn({"files_skipped", "", say("{}: skipped {}", source.string(), listing(skipped, 20))});
  return std::move(all[chosen]);
}

}  // namespace biokern::io::dicom

// Choosing one series among a folder's DICOM files.
#include <map>
#include <set>

#include "core/text.hpp"
#include "io/dicom/stack.hpp"
#include "io/formats.hpp"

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

}  // namespace

std::vector<Instance> choose_series(Context& context, const Path& source, std::vector<Instance> instances,
                                    const ReadOptions& options) {
  const std::string first_kind = instances.front().kind;
  std::vector<std::string> skipped;
  const auto skip = [&](const Instance& instance, std::string_view reason) {
    skipped.push_back(fmt::format("{} ({})", instance.header.source.filename().string(), reason));
  };
  // Localizers sort last.
  std::map<std::tuple<bool, std::optional<double>, std::string, std::string>, std::vector<Instance>> groups;
  // Anonymisers may give every file one UID, so a duplicate must share its place too.
  std::set<std::tuple<std::string, double, std::optional<Vector3>>> seen;
  for (Instance& instance : instances) {
    if (instance.frames.empty()) {
      skip(instance, instance.kind);
    } else if (!seen.emplace(instance.uid, instance.number, instance.frames[0].position_mm).second &&
               !instance.uid.empty()) {
      skip(instance, "duplicate");
    } else {
      auto& group =
          groups[{instance.is_localizer, to_number(instance.series_number), instance.series_uid, instance.echo}];
      group.push_back(std::move(instance));
    }
  }
  if (groups.empty())
    refuse_file(source, "is a DICOM object without pixels ({}); name an image or a series", first_kind);

  std::vector<std::vector<Instance>> all;
  std::vector<std::string> candidates;
  for (auto& [key, series] : groups) {
    candidates.push_back("\n  " + described(all.size(), series));
    all.push_back(std::move(series));
  }
  const bool ambiguous = all.size() > 1 && all[1][0].is_localizer == all[0][0].is_localizer;
  if (options.series ? *options.series < 0 || *options.series >= std::ssize(all) : ambiguous) {
    refuse_file(source, "holds {} series or echoes; choose with --series from 0 to {}:{}", all.size(), all.size() - 1,
                listing(candidates, 40));
  }
  const std::size_t chosen = options.series.value_or(0);
  for (std::size_t i = 0; i < all.size() && !options.series; ++i) {
    for (const Instance& instance : all[i]) {
      if (i != chosen) skip(instance, "localizer");
    }
  }
  if (!skipped.empty())
    context.warn({"files_skipped", "", say("{}: skipped {}", source.string(), listing(skipped, 20))});
  return std::move(all[chosen]);
}

}  // namespace biokern::io::dicom

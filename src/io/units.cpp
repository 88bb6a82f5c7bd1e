#include "io/units.hpp"

#include <map>

#include "core/text.hpp"

namespace biokern::io {

std::optional<double> millimetres_per(Context& context, const Path& source, std::string_view unit) {
  // Micro and Angstrom come as two Unicode letters each, in Latin-1, and in ImageJ's escapes.
  static const std::map<std::string, double> lengths{
      {"pm", 1e-9},      {"angstrom", 1e-7},  {"\u00c5", 1e-7}, {"\u212b", 1e-7},   {"\\u00c5", 1e-7},
      {"nm", 1e-6},      {"nanometer", 1e-6}, {"um", 1e-3},     {"micron", 1e-3},   {"micrometer", 1e-3},
      {"\u00b5m", 1e-3}, {"\u03bcm", 1e-3},   {"\xb5m", 1e-3},  {"\\u00b5m", 1e-3}, {"\\u03bcm", 1e-3},
      {"mm", 1},         {"millimeter", 1},   {"cm", 10},       {"centimeter", 10}, {"dm", 100},
      {"m", 1e3},        {"meter", 1e3},      {"in", 25.4},     {"inch", 25.4},     {"inche", 25.4}};
  std::string name = lower_case(trim(unit));
  if (name.size() > 3 && name.ends_with('s')) name.pop_back();
  if (name.ends_with("metre")) name.replace(name.size() - 2, 2, "er");
  if (const auto known = lengths.find(name); known != lengths.end()) return known->second;
  if (!name.empty() && name != "pixel" && name != "px" && name != "voxel") {
    context.warn({"unknown_unit", "spacing",
                  say("{}: its unit '{}' is not a known length, so it gives no spacing", source.string(), unit)});
  }
  return std::nullopt;
}

}  // namespace biokern::io

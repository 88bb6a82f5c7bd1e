#include "io/lumen/flags.hpp"

#include "biokern/io/lumen.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::io {
namespace {

lumen::Corrections::Pin parse_pin(std::string_view text) {
  constexpr std::string_view kPrefix = "frame=";
  const std::size_t comma = text.find(',');
  const bool has_parts = text.starts_with(kPrefix) && comma != std::string_view::npos;
  const auto frame = has_parts ? to_integer(text.substr(kPrefix.size(), comma - kPrefix.size())) : std::nullopt;
  if (!frame) refuse("pin is '{}'; write it as frame=12,x=410,y=295", text);
  return {*frame, lumen::parse_point(text.substr(comma + 1))};
}

}  // namespace

OptionList describe(CorrectionFlags& flags) {
  return {
      option("corrections", flags.file, "The corrections.json of an earlier run; the next three add to it"),
      option("pin", flags.pins, "A point that a contour must pass through: frame=12,x=410,y=295; repeatable"),
      option("exclude", flags.excluded, "Frames to leave out of the summary, as in 7,20:25; repeatable"),
      option("frames", flags.range, "The only frames in the summary, as in 10:200"),
  };
}

lumen::Corrections gather_corrections(const CorrectionFlags& flags, Shape shape, lumen::Corrections corrections) {
  if (!flags.file.empty()) corrections = read_corrections(flags.file, shape, flags.max_nesting);
  for (const std::string& pin : flags.pins) corrections.pins.push_back(parse_pin(pin));
  for (const std::string& list : flags.excluded) {
    for (const std::string_view item : split(list, ',')) {
      const auto single = to_integer(item);
      const Range range = single ? Range{*single, *single + 1} : parse_range(item);
      if (range.begin < 0 || range.end > shape.z) refuse("exclude is {}, but the frames are 0:{}", item, shape.z);
      for (Index frame = range.begin; frame < range.end; ++frame) corrections.excluded.push_back(frame);
    }
  }
  if (!flags.range.empty()) corrections.range = parse_range(flags.range);
  return corrections;
}

}  // namespace biokern::io

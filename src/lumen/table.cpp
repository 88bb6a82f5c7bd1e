// A result as the columns of frames.csv.
#include <cmath>
#include <numeric>

#include "biokern/lumen.hpp"

namespace biokern::lumen {

Table to_table(const Result& result) {
  const auto& frames = result.frames;
  std::vector<Index> numbers(frames.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Table table;
  table.add("frame", numbers);
  table.add("area_mm2", frames, &Frame::area_mm2);
  table.add("position_mm", numbers,
            [&](Index frame) { return static_cast<double>(frame) * result.settings.frame_pitch_mm.value_or(NAN); });
  table.add("min_diameter_mm", frames, &Frame::min_diameter_mm);
  table.add("max_diameter_mm", frames, &Frame::max_diameter_mm);
  table.add("eccentricity", frames, &Frame::eccentricity);
  table.add("bridged_degrees", frames, &Frame::bridged_degrees);
  table.add("confidence", frames, &Frame::confidence);
  table.add("excluded", frames, &Frame::excluded);
  table.add("reasons", frames, [](const Frame& frame) { return to_string(frame.doubts); });
  table.add("flagged", frames, [](const Frame& frame) { return frame.doubts.any(); });
  return table;
}

}  // namespace biokern::lumen

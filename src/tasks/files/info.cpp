#include "tasks/files/info.hpp"

#include <cmath>

#include "biokern/io.hpp"
#include "io/formats.hpp"

namespace biokern::tasks {
namespace {

using io::Json;

Json sequence_facts(Context& context, const std::filesystem::path& path) {
  io::SequenceReader reader(path, std::numeric_limits<Index>::max());
  Index records = 0;
  Index total = 0;
  Index shortest = std::numeric_limits<Index>::max();
  Index longest = 0;
  for (io::Sequence record; reader.next(record); ++records) {
    context.check_cancelled();
    total += std::ssize(record.letters);
    shortest = std::min(shortest, std::ssize(record.letters));
    longest = std::max(longest, std::ssize(record.letters));
  }
  return {{"format", reader.is_fastq() ? "FASTQ" : "FASTA"},
          {"records", records},
          {"total_length", total},
          {"shortest", shortest},
          {"longest", longest}};
}

/// The range and mean without padding; of the magnitude for complex values.
Json statistics(const io::Array& array) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  double sum = 0;
  Index counted = 0;
  Index not_finite = 0;
  io::with_type(array.scalar, [&]<class T>(T) {
    for (const T element : array.values<T>()) {
      double value = 0;
      if constexpr (std::is_arithmetic_v<T>) {
        value = static_cast<double>(element);
      } else {
        value = std::abs(element);
      }
      not_finite += std::isfinite(value) ? 0 : 1;
      if (!std::isfinite(value) || value == array.padding) continue;
      low = std::min(low, value);
      high = std::max(high, value);
      sum += value;
      ++counted;
    }
  });
  return {{"min", low}, {"max", high}, {"mean", sum / static_cast<double>(counted)}, {"not_finite", not_finite}};
}

Json array_facts(const io::Array& array) {
  const auto known = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const auto& [x, y, z] = array.geometry.spacing_mm;
  Json facts{{"format", array.format},
             {"shape", array.shape},
             {"channels", array.channels},
             {"type", to_string(array.scalar)},
             {"spacing_mm", {{"x", known(x)}, {"y", known(y)}, {"z", known(z)}}},
             {"white_is_zero", array.white_is_zero}};
  if (const auto& placement = array.geometry.placement) {
    facts.update({{"origin_mm", placement->origin_mm}, {"axes", placement->axes}});
  }
  if (array.padding) facts["padding"] = *array.padding;
  if (!array.volume_kind.empty()) facts["volumes"] = array.volume_kind;
  if (array.burned_in_text) facts["burned_in_text"] = true;
  if (array.polar) facts["polar_sample_spacing_mm"] = array.polar->sample_spacing_mm;
  facts.update(statistics(array));
  return facts;
}

}  // namespace

Json facts_of(Context& context, const io::Path& path, const io::ReadOptions& options) {
  const bool is_pipe = std::filesystem::is_other(path);
  const bool sequences = is_pipe || (!std::filesystem::is_directory(path) &&
                                     io::identify(path) == io::Format::unknown && io::may_hold_sequences(path));
  Json facts{{"file", path.string()}};
  facts.update(sequences ? sequence_facts(context, path) : array_facts(io::read(context, path, options)));
  return facts;
}

}  // namespace biokern::tasks

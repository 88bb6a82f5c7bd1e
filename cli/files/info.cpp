// `biokern info`: what a file holds, as the methods would read it.
#include <cmath>

#include "biokern/io.hpp"
#include "cli/command.hpp"
#include "io/formats.hpp"
#include "io/json.hpp"

namespace biokern::cli {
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
  if (array.polar) facts["polar_sample_spacing_mm"] = array.polar->sample_spacing_mm;
  facts.update(statistics(array));
  return facts;
}

std::string readable(const Json& value) {
  if (value.is_null()) return "unknown";
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:.7g}", value.get<double>() + 0.0);
  if (value.is_primitive()) return value.dump();
  std::string text;
  for (const auto& [name, item] : value.items()) {
    const std::string shown = item.is_array() ? "(" + readable(item) + ")" : readable(item);
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", value.is_object() ? name + " " : "", shown);
  }
  return text;
}

class Info : public Command {
 public:
  OptionList positionals() override {
    return {option("file", path_, "An image, array, folder or sequence file").required()};
  }

  OptionList flags() override { return OptionList{option("json", json_, "Print JSON")} + describe(options_); }

  void run(Context& context) override {
    const bool is_pipe = std::filesystem::is_other(path_);
    const bool sequences = is_pipe || (!std::filesystem::is_directory(path_) &&
                                       io::identify(path_) == io::Format::unknown && io::may_hold_sequences(path_));
    Json facts{{"file", path_.string()}};
    facts.update(sequences ? sequence_facts(context, path_) : array_facts(io::read(context, path_, options_)));
    if (json_) {
      print(io::to_text(facts));
    } else {
      for (const auto& [name, value] : facts.items()) print(fmt::format("{:<14} {}\n", name, readable(value)));
    }
  }

 private:
  std::filesystem::path path_;
  bool json_ = false;
  io::ReadOptions options_;
};

const Registered<Info> registered({"info", "Show what is read from a file", "biokern info scan.nii.gz --json"});

}  // namespace
}  // namespace biokern::cli

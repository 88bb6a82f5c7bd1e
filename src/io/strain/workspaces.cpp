#include "io/strain/workspaces.hpp"

#include <numbers>

#include "io/formats.hpp"
#include "io/variables.hpp"

namespace biokern::io {
namespace {

/// An echo travels both ways.
constexpr double kEchoMmPerSecond = strain::Options{}.sound_speed_m_s * 1000 / 2;

class Workspace {
 public:
  Workspace(Context& context, const Path& path, Index max_pixels)
      : context_(context),
        path_(path),
        max_pixels_(max_pixels),
        variables_(identify(path) == Format::mat ? list_mat(path) : list_hdf5(path, false)) {}

  /// The first of `names` that the file has as numbers, itself or in a cell; empty if there is none.
  [[nodiscard]] std::string find(std::initializer_list<std::string> names) const {
    for (const std::string& name : names) {
      for (const Variable& variable : variables_) {
        if (variable.scalar && (variable.name == name || variable.name == name + "{1}")) return variable.name;
      }
    }
    return "";
  }
  [[nodiscard]] std::vector<std::string> ending_with(std::string_view end) const {
    std::vector<std::string> starts;
    for (const Variable& variable : variables_) {
      if (variable.name.ends_with(end)) starts.push_back(variable.name.substr(0, variable.name.size() - end.size()));
    }
    return starts;
  }
  [[nodiscard]] bool has_any(std::string_view start) const {
    return std::ranges::any_of(variables_, [&](const Variable& variable) { return variable.name.starts_with(start); });
  }

  [[nodiscard]] Array array(const std::string& name) const {
    return io::read(context_, path_, {.variable = name, .max_pixels = max_pixels_});
  }
  [[nodiscard]] std::vector<double> numbers(std::initializer_list<std::string> names) const {
    const std::string name = find(names);
    if (name.empty()) return {};
    const Array values = to_scalar(context_, array(name), Scalar::f64);
    return {values.values<double>().begin(), values.values<double>().end()};
  }
  /// Only if it is positive.
  [[nodiscard]] std::optional<double> number(std::initializer_list<std::string> names) const {
    const std::vector<double> values = numbers(names);
    return !values.empty() && values.front() > 0 ? std::optional(values.front()) : std::nullopt;
  }
  [[nodiscard]] Array complex(const std::string& real, const std::string& imaginary) const {
    const std::array parts{to_scalar(context_, array(real), Scalar::f32),
                           to_scalar(context_, array(imaginary), Scalar::f32)};
    if (parts[0].shape != parts[1].shape) refuse_file(path_, "{} and {} differ in shape", real, imaginary);
    Array both = parts[0];
    both.scalar = Scalar::c64;
    both.storage = context_.allocate(both.bytes());
    std::ranges::transform(parts[0].values<float>(), parts[1].values<float>(),
                           both.values<std::complex<float>>().begin(),
                           [](float i, float q) { return std::complex(i, q); });
    return both;
  }
  [[noreturn]] void refuse_channels(std::string_view name) const {
    refuse_file(path_, "{} is channel data, with a trace for each element; strain needs it beamformed", name);
  }

  [[nodiscard]] Scan verasonics(const std::string& name) const;
  [[nodiscard]] Scan zea(const std::string& name) const;
  [[nodiscard]] Scan ustb(const std::string& group) const;

 private:
  Context& context_;
  Path path_;
  Index max_pixels_;
  std::vector<Variable> variables_;
};

/// IQData, or IData with QData, on a grid that PData gives in wavelengths.
Scan Workspace::verasonics(const std::string& name) const {
  Scan scan{name.starts_with("IData") ? complex(name, fmt::format("Q{}", name.substr(1))) : array(name)};
  const std::optional<double> megahertz = number({"Trans.frequency"});
  if (!megahertz) return scan;
  scan.demodulation_hz = *megahertz * 1e6;
  const std::vector<double> steps = numbers({"PData.PDelta", "PData(1).PDelta"});
  // A polar grid has its angle and its radius first, and no third step.
  if (steps.size() != 3 || !(steps[0] > 0 && steps[2] > 0)) {
    scan.facts.may_be_sector = steps.size() == 3;
    return scan;
  }
  scan.facts.sampling_rate_hz = *scan.demodulation_hz / (2 * steps[2]);
  scan.spacing_mm.x = steps[0] * number({"Resource.Parameters.speedOfSound"}).value_or(1540) / (*megahertz * 1000);
  return scan;
}

/// Indexed [frame, sample, line, channel], with I and Q as two channels.
Scan Workspace::zea(const std::string& name) const {
  Scan scan{to_scalar(context_, array(name), Scalar::f32)};
  std::vector<Index>& shape = scan.array.shape;
  if (shape.size() != 4 || shape.back() > 2)
    refuse_file(path_, "{} is {}, not frames x samples x lines x 1 or 2", name, shape_text(shape));
  if (shape.back() == 2) {
    scan.array.scalar = Scalar::c64;
    scan.demodulation_hz = number({"scan.demodulation_frequency", "scan.center_frequency"});
  }
  shape.pop_back();
  scan.facts = {.sampling_rate_hz = number({"scan.sampling_frequency"}), .axes = "fsl"};
  return scan;
}

/// A list of pixels, line after line, whose axes are in metres and radians.
Scan Workspace::ustb(const std::string& group) const {
  const std::string data = group + ".data";
  Scan scan{find({data}).empty() ? complex(data + ".real", data + ".imag") : array(data)};
  const bool is_sector = !find({group + ".scan.azimuth_axis"}).empty();
  const std::vector<double> across = numbers({group + (is_sector ? ".scan.azimuth_axis" : ".scan.x_axis")});
  const std::vector<double> down = numbers({group + (is_sector ? ".scan.depth_axis" : ".scan.z_axis")});
  const Index pixels = std::ssize(across) * std::ssize(down);
  std::vector<Index>& shape = scan.array.shape;
  if (across.size() < 2 || down.size() < 2 || !(down[1] > down[0]) || shape.empty() ||
      (shape.front() != pixels && shape.back() != pixels))
    refuse_file(path_, "{} does not fill its linear or sector scan", data);
  // Python writes the pixels first and the frames last, and MATLAB the other way round.
  const bool has_pixels_first = shape.front() == pixels;
  const Index frames = scan.array.extent().size() / pixels;
  if (shape.size() == 4 && shape[1] * shape[2] > 1)
    refuse_file(path_, "{} has {} channels or waves that are not summed; strain needs it fully beamformed", data,
                shape[1] * shape[2]);
  shape = {std::ssize(across), std::ssize(down)};
  shape.insert(has_pixels_first ? shape.end() : shape.begin(), frames);
  scan.facts.axes = has_pixels_first ? "lsf" : "fls";

  const double span = std::abs(across.back() - across.front());
  scan.facts.sampling_rate_hz =
      kEchoMmPerSecond / (1000 * (down.back() - down.front())) * static_cast<double>(down.size() - 1);
  if (is_sector) {
    scan.facts.sector_degrees = span * 180 / std::numbers::pi;
    scan.facts.apex_mm = 1000 * down.front();
  } else {
    scan.spacing_mm.x = 1000 * span / static_cast<double>(across.size() - 1);
  }
  if (!is_complex(scan.array.scalar)) return scan;
  scan.demodulation_hz = number({group + ".modulation_frequency"});
  // Beamformed RF is kept as its analytic signal.
  if (!scan.demodulation_hz) scan.facts.iq = strain::IqForm::modulated;
  return scan;
}

}  // namespace

Scan read_workspace(Context& context, const Path& path, const std::string& variable, Index max_pixels) {
  const Workspace file(context, path, max_pixels);
  std::string wanted = variable.substr(variable.starts_with('/') ? 1 : 0);
  std::ranges::replace(wanted, '/', '.');
  std::vector<std::string> groups = file.ending_with(".scan.z_axis");
  std::ranges::copy(file.ending_with(".scan.depth_axis"), std::back_inserter(groups));
  std::erase_if(groups, [&](const std::string& group) {
    return !file.has_any(group + ".data") || (!wanted.empty() && wanted != group);
  });
  if (groups.size() > 1) refuse_file(path, "holds the beamformed data {}; choose with --variable", listing(groups));
  if (!groups.empty()) return file.ustb(groups.front());

  const std::string name = wanted.empty()
                               ? file.find({"IQData", "IData", "data.beamformed_data", "data.beamformed_data.values"})
                               : file.find({wanted});
  if (name.starts_with("IQData") || (name.starts_with("IData") && file.has_any("QData"))) return file.verasonics(name);
  if (name.starts_with("data.beamformed_data")) return file.zea(name);
  for (const auto& [channels, sign] :
       {std::pair("RcvData", "Receive"), {"data.raw_data", "scan"}, {"channel_data", "channel_data.sequence"}}) {
    if (file.has_any(channels) && file.has_any(sign) && (wanted.empty() || wanted.starts_with(channels)))
      file.refuse_channels(channels);
  }
  return {file.array(name.empty() ? variable : name)};
}

}  // namespace biokern::io

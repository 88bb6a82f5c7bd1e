// From the forms in which RF is stored to frames with one sample a row.
#include <array>
#include <cmath>

#include "biokern/io/strain.hpp"
#include "core/parallel.hpp"
#include "io/strain/scanners.hpp"

namespace biokern::io {
namespace {

/// Values with their axes named as in `RfReadOptions::axes`.
template <class T>
class Labelled {
 public:
  Labelled(const Array& array, std::string_view axes) : values_(array.values<T>().data()) {
    Index stride = 1;
    for (Index axis = std::ssize(axes) - 1; axis >= 0; stride *= array.shape[axis--]) {
      Index Shape::* member = axes[axis] == 'l' ? &Shape::x : axes[axis] == 's' ? &Shape::y : &Shape::z;
      shape_.*member = array.shape[axis];
      strides_.*member = stride;
    }
  }

  [[nodiscard]] Image<T> frames(Context& context) const {
    Image<T> result(context, shape_);
    parallel_for(context, shape_.y * shape_.z, 256, [&](Range rows) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        for (Index x = 0; x < shape_.x; ++x) result(x, row) = at(x, row % shape_.y, row / shape_.y);
      }
    });
    return result;
  }

  /// The lowest autocorrelation along the first frame's lines: far below zero only if they hold a carrier.
  [[nodiscard]] double deepest_trough() const {
    std::array<double, 16> sums{};
    for (Index y = 0; y + std::ssize(sums) < shape_.y; y += 3) {
      for (Index x = 0; x < shape_.x; x += 3) {
        for (Index lag = 0; lag < std::ssize(sums); ++lag) sums[lag] += double{at(x, y, 0)} * at(x, y + lag, 0);
      }
    }
    return sums[0] > 0 ? std::ranges::min(sums) / sums[0] : 0;
  }

 private:
  [[nodiscard]] T at(Index x, Index y, Index z) const {
    return values_[x * strides_.x + y * strides_.y + z * strides_.z];
  }

  const T* values_;
  Shape shape_;
  Shape strides_;
};

/// Frames come last in MATLAB's arrays and first elsewhere. Samples come before lines, unless the data says otherwise.
std::string find_axes(const Array& array) {
  const auto with_frames = [&](const std::string& plane) {
    if (array.shape.size() == 2) return plane;
    return array.format.starts_with("MAT") ? plane + "f" : "f" + plane;
  };
  const std::string usual = with_frames("sl");
  const std::string swapped = with_frames("ls");
  if (is_complex(array.scalar))
    return array.shape[usual.find('l')] >= 2 * array.shape[usual.find('s')] ? swapped : usual;
  const double trough = Labelled<float>(array, swapped).deepest_trough();
  return trough < Labelled<float>(array, usual).deepest_trough() - 0.1 ? swapped : usual;
}

/// By how many samples the lines after those of one parity lag behind them; empty if they hardly correlate.
std::optional<Index> lag_after(const Image<float>& frames, Index parity) {
  constexpr Index kReach = 6;
  const Shape shape = frames.shape();
  std::array<double, 2 * kReach + 1> sums{};
  double energy = 0;
  for (Index y = kReach; y + kReach < shape.y; y += 3) {
    for (Index x = parity; x + 1 < shape.x; x += 2 * (shape.x / 48 + 1)) {
      energy += double{frames(x, y)} * frames(x, y);
      for (Index lag = -kReach; lag <= kReach; ++lag)
        sums[lag + kReach] += double{frames(x, y)} * frames(x + 1, y + lag);
    }
  }
  const auto* best = std::ranges::max_element(sums);
  return *best > 0.3 * energy && shape.x >= 16 ? std::optional(best - sums.begin() - kReach) : std::nullopt;
}

/// A steered beam lags by the same amount from each line to the next, but this fault lags back and forth.
void warn_of_staggered_lines(Context& context, const Path& path, const Image<float>& frames) {
  const auto even = lag_after(frames, 0);
  const auto odd = lag_after(frames, 1);
  if (!even || !odd || *even * *odd >= 0) return;
  context.warn(
      {"staggered_lines", "",
       say("{}: every second line starts {} samples late, so lateral motion is unreliable; shift those lines back",
           path.string(), std::abs(*even - *odd) / 2)});
}

/// Many writers leave the spacing at 1, and no scanner samples that coarsely.
Spacing plausible_spacing(Context& context, const Array& array, std::string_view axes, bool is_overridden) {
  const Spacing stored = array.geometry.spacing_mm;
  const auto along = [&](char axis) {
    return std::array{stored.x, stored.y, stored.z}[axes.size() - 1 - axes.find(axis)];
  };
  if (along('s').value_or(0) < 0.25) return {along('l'), along('s')};
  if (!is_overridden) {
    context.warn({"spacing_ignored", "sampling-rate",
                  say("ignored the files' spacing of {}, which is too coarse for RF", to_string(stored))});
  }
  return {};
}

}  // namespace

OptionList describe(RfReadOptions& options) {
  std::vector<std::string> types;
  for (int type = 0; type <= static_cast<int>(Scalar::c128); ++type)
    types.push_back(to_string(static_cast<Scalar>(type)));
  return {
      option("variable", options.variable, "The array in a MAT or HDF5 file (its only matrix)"),
      option("axes", options.axes, "The file's axes, slowest first: s sample, l line, f frame, as in slf (automatic)"),
      option("raw-shape", options.raw_shape, "Read plain values, with frames stored in this shape, as in 2000x128"),
      choice("raw-type", options.raw_type, types, "The type of plain values, little-endian"),
      option("raw-offset", options.raw_offset_bytes, "Bytes before the plain values", at_least(0)),
      option("demodulation-frequency", options.demodulation_hz,
             "For IQ data: the frequency in Hz that it was mixed down from", above(0)),
      option("max-pixels", options.max_pixels, "Refuse files with more values", between(1, 0x1p48)),
  };
}

RfFrames read_rf(Context& context, const Path& path, const RfReadOptions& options,
                 std::optional<double> sampling_rate_hz) {
  RfReadOptions checked = options;
  validate(describe(checked));
  if (!options.raw_shape.empty()) return to_rf(context, read_raw(context, path, options), options, sampling_rate_hz);
  const bool is_clarius = extension_of(path) == ".raw";
  if (!is_clarius && extension_of(path) != ".rf")
    return to_rf(context, read(context, path, {.variable = options.variable, .max_pixels = options.max_pixels}),
                 options, sampling_rate_hz);
  Array array = is_clarius ? read_clarius(context, path) : read_ultrasonix(context, path, sampling_rate_hz);
  checked.axes = "fls";
  return to_rf(context, std::move(array), checked, sampling_rate_hz);
}

RfFrames to_rf(Context& context, Array array, const RfReadOptions& options, std::optional<double> sampling_rate_hz) {
  const Path path = array.source;
  RfFrames result{.sampling_rate_hz = sampling_rate_hz, .axes = options.axes};
  while (array.shape.size() > std::max<std::size_t>(result.axes.size(), 2) && array.shape.front() == 1) {
    array.shape.erase(array.shape.begin());
  }
  if (array.channels != 1) refuse_file(path, "is a colour picture; strain needs RF or IQ data");
  if (array.shape.size() != 2 && array.shape.size() != 3) {
    refuse_file(path, "has {} axes; RF has samples and lines, and perhaps frames", array.shape.size());
  }
  const bool is_iq = is_complex(array.scalar);
  if (!is_iq && options.demodulation_hz)
    refuse_file(path, "holds real values, so it is not IQ data; drop --demodulation-frequency");
  array = to_scalar(context, array, is_iq ? Scalar::c64 : Scalar::f32);

  if (result.axes.empty()) result.axes = find_axes(array);
  if (!std::ranges::is_permutation(result.axes, std::string_view("slf", array.shape.size()))) {
    refuse_file(path, "has {} axes, which '{}' does not name; use each of the letters {} once", array.shape.size(),
                result.axes, std::string_view("slf", array.shape.size()));
  }
  Spacing spacing = plausible_spacing(context, array, result.axes, sampling_rate_hz.has_value());
  if (!is_iq) {
    const Labelled<float> values(array, result.axes);
    result.frames = values.frames(context);
    if (values.deepest_trough() > -0.15) {
      context.warn(
          {"no_carrier", "axes",
           say("{}: its lines show no carrier, so it may be an envelope or need --axes, and the result is unreliable",
               path.string())});
    }
  } else if (options.demodulation_hz && sampling_rate_hz) {
    auto rebuilt = strain::modulate(Labelled<std::complex<float>>(array, result.axes).frames(context),
                                    *sampling_rate_hz, *options.demodulation_hz);
    result.frames = std::move(rebuilt.rf);
    result.sampling_rate_hz = rebuilt.sampling_rate_hz;
    spacing.y.reset();
  } else {
    refuse_file(path, "holds IQ data; give its --demodulation-frequency and its own --sampling-rate");
  }
  require_finite(result.frames, path.string());
  if (!is_iq) warn_of_staggered_lines(context, path, result.frames);
  result.frames.spacing_mm = spacing;
  return result;
}

}  // namespace biokern::io

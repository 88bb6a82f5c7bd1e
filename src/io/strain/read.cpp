// From the forms in which RF is stored to frames with one sample a row.
#include <array>
#include <cmath>

#include "biokern/io/strain.hpp"
#include "core/parallel.hpp"
#include "io/formats.hpp"
#include "io/strain/scan.hpp"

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

/// Leaves the array with two or three axes of floats, and names them.
void settle_axes(Context& context, Scan& scan, const RfReadOptions& options) {
  Array& array = scan.array;
  std::string& axes = scan.facts.axes;
  if (!options.axes.empty()) axes = options.axes;
  while (array.shape.size() > std::max<std::size_t>(axes.size(), 2) && array.shape.front() == 1)
    array.shape.erase(array.shape.begin());
  if (array.shape.size() > 3) std::erase(array.shape, 1);
  if (array.channels != 1) refuse_file(array.source, "is a colour picture; strain needs RF or IQ data");
  if (array.shape.size() != 2 && array.shape.size() != 3) {
    refuse_file(array.source, "has {} axes; RF has samples and lines, and perhaps frames{}", array.shape.size(),
                array.shape.size() > 3 ? ". Channel data must be beamformed first" : "");
  }
  array = to_scalar(context, array, is_complex(array.scalar) ? Scalar::c64 : Scalar::f32);
  if (axes.empty()) axes = find_axes(array);
  if (!std::ranges::is_permutation(axes, std::string_view("slf", array.shape.size()))) {
    refuse_file(array.source, "has {} axes, which '{}' does not name; use each of the letters {} once",
                array.shape.size(), axes, std::string_view("slf", array.shape.size()));
  }
}

Image<float> real_frames(Context& context, const Scan& scan, const RfReadOptions& options) {
  const Path& path = scan.array.source;
  if (options.demodulation_hz)
    refuse_file(path, "holds real values, so it is not IQ data; drop --demodulation-frequency");
  if (options.iq != strain::IqForm::automatic) refuse_file(path, "holds real values, so it is not IQ data; drop --iq");
  const Labelled<float> values(scan.array, scan.facts.axes);
  Image<float> frames = values.frames(context);
  if (values.deepest_trough() > -0.15) {
    context.warn(
        {"no_carrier", "axes",
         say("{}: its lines show no carrier, so it may be an envelope or need --axes, and the result is unreliable",
             path.string())});
  }
  require_finite(frames, path.string());
  warn_of_staggered_lines(context, path, frames);
  return frames;
}

/// Turns each scan's IQ data into its frames of RF, at a finer rate.
void rebuild(Context& context, std::span<Scan*> scans, const RfReadOptions& options) {
  std::vector<Image<std::complex<float>>> iq;
  for (const Scan* scan : scans) {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    if (!std::ranges::all_of(scan->array.values<float>(), is_finite))
      refuse_file(scan->array.source, "holds NaN or infinity; replace them with 0");
    iq.push_back(Labelled<std::complex<float>>(scan->array, scan->facts.axes).frames(context));
  }
  strain::IqForm form = options.iq == strain::IqForm::automatic ? scans.front()->facts.iq : options.iq;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    RfFrames& facts = scans[i]->facts;
    auto frequency_hz = options.demodulation_hz ? options.demodulation_hz : scans[i]->demodulation_hz;
    if (!frequency_hz && facts.sampling_rate_hz && form == strain::IqForm::modulated)
      frequency_hz = std::abs(strain::mean_frequency(iq.front())) * *facts.sampling_rate_hz;
    if (!frequency_hz || !facts.sampling_rate_hz)
      refuse_file(scans[i]->array.source,
                  "holds IQ data; give its --demodulation-frequency and its own --sampling-rate");
    const double cycles = *frequency_hz / *facts.sampling_rate_hz;
    if (form == strain::IqForm::automatic) {
      const auto pre = iq[0].view().slice(0);
      const auto post = iq[0].shape().z > 1 ? iq[0].view().slice(1) : iq.back().view().slice(0);
      const bool is_pair = post.data != pre.data && post.shape == pre.shape && cycles <= 4;
      form = strain::find_iq_form(context, pre, is_pair ? post : decltype(post){}, cycles);
    }
    auto rebuilt = strain::modulate(strain::to_baseband(iq[i], form, cycles), *facts.sampling_rate_hz, *frequency_hz);
    facts.frames = std::move(rebuilt.rf);
    facts.sampling_rate_hz = rebuilt.sampling_rate_hz;
    facts.iq = form;
    scans[i]->spacing_mm.y.reset();
  }
}

}  // namespace

OptionList describe(RfReadOptions& options) {
  std::vector<std::string> types;
  for (int type = 0; type <= static_cast<int>(Scalar::c128); ++type)
    types.push_back(to_string(static_cast<Scalar>(type)));
  return {
      option("variable", options.variable,
             "The array in a MAT or HDF5 file, or a pair as A,B (its beamformed data or only matrix)"),
      option("axes", options.axes, "The file's axes, slowest first: s sample, l line, f frame, as in slf (automatic)"),
      option("raw-shape", options.raw_shape, "Read plain values, with frames stored in this shape, as in 2000x128"),
      choice("raw-type", options.raw_type, types, "The type of plain values, little-endian"),
      option("raw-offset", options.raw_offset_bytes, "Bytes before the plain values", at_least(0)),
      option("demodulation-frequency", options.demodulation_hz,
             "For IQ data: the frequency in Hz that it was mixed down from", above(0)),
      choice("iq", options.iq, {"auto", "baseband", "conjugate", "modulated"},
             "For IQ data: mixed down, that with Q of the other sign, or with its carrier left in"),
      option("max-pixels", options.max_pixels, "Refuse files with more values", between(1, 0x1p48)),
  };
}

std::vector<RfFrames> to_rf(Context& context, std::vector<Scan> scans, const RfReadOptions& options,
                            std::optional<double> sampling_rate_hz) {
  std::vector<Scan*> complex;
  for (Scan& scan : scans) {
    settle_axes(context, scan, options);
    if (sampling_rate_hz) scan.facts.sampling_rate_hz = sampling_rate_hz;
    if (!scan.spacing_mm.x && !scan.spacing_mm.y)
      scan.spacing_mm =
          plausible_spacing(context, scan.array, scan.facts.axes, scan.facts.sampling_rate_hz.has_value());
    if (is_complex(scan.array.scalar)) {
      complex.push_back(&scan);
    } else {
      scan.facts.frames = real_frames(context, scan, options);
      scan.array.storage.reset();
    }
  }
  if (!complex.empty()) rebuild(context, complex, options);
  std::vector<RfFrames> all;
  for (Scan& scan : scans) {
    scan.facts.frames.spacing_mm = scan.spacing_mm;
    all.push_back(std::move(scan.facts));
  }
  return all;
}

RfFrames to_rf(Context& context, Array array, const RfReadOptions& options, std::optional<double> sampling_rate_hz) {
  return std::move(to_rf(context, alone({std::move(array)}), options, sampling_rate_hz).front());
}

RfFrames read_rf(Context& context, const Path& path, const RfReadOptions& options,
                 std::optional<double> sampling_rate_hz) {
  if (options.variable.find(',') != std::string::npos) refuse("read_rf takes one --variable; read each by itself");
  return std::move(to_rf(context, read_scans(context, path, options), options, sampling_rate_hz).front());
}

}  // namespace biokern::io

#include "gel/sift.hpp"

#include "core/parallel.hpp"
#include "gel/relief.hpp"

namespace biokern::gel {
namespace {

/// The finest scale on which peaks are sought, in spot sigmas.
constexpr double kFinest = 0.4;

struct Peak {
  Marker marker;
  Point place;
  double value = 0;
  /// Its least curvature, on the scale at which that is greatest.
  double strength = -std::numeric_limits<double>::infinity();
  bool is_absorbed = false;

  [[nodiscard]] double distance_to(Point other) const {
    return std::sqrt(std::pow(other.x - place.x, 2) + std::pow(other.y - place.y, 2));
  }
};

class Sifter {
 public:
  Sifter(Context& context, const Plan& plan, const std::vector<Marker>& markers)
      : relief_(context, plan), sigma_(plan.spot_sigma), width_(plan.image.shape.x), peaks_(markers.size()) {
    parallel_for(context, std::ssize(markers), 64, [&](Range some) {
      for (Index i = some.begin; i < some.end; ++i) peaks_[i] = peak_of(markers[i]);
    });
    for (const Blob& blob : relief_.large_blobs(sigma_)) gather(blob);
  }

  [[nodiscard]] std::vector<Marker> markers() const {
    std::vector<Marker> kept;
    for (const Peak& peak : peaks_) {
      if (!peak.is_absorbed) kept.push_back(peak.marker);
    }
    return kept;
  }

 private:
  [[nodiscard]] Peak peak_of(Marker marker) const {
    const auto [y, x] = std::div(Index{marker.pixel}, width_);
    Peak peak{marker, {static_cast<double>(x), static_cast<double>(y)}};
    double across = 0;
    for (const double share : {1.0, 0.65, kFinest}) {
      const Bend bend = relief_.at(peak.place, share * sigma_);
      peak.value = bend.value;
      peak.strength = std::max(peak.strength, bend.least());
      across = std::max(across, bend.greatest());
    }
    // A ripple on a smear bends far less along it than across.
    peak.marker.is_void = peak.strength < 0.1 * across;
    return peak;
  }

  /// A blob this large is mostly several spots, and takes in only the faintest peaks.
  [[nodiscard]] bool is_crowd(const Blob& blob) const { return blob.sigma > 3 * sigma_; }

  /// The peaks on the upper half of `blob`, if there are several.
  std::vector<Peak*> peaks_on(const Blob& blob) {
    const double reach = 2 * blob.sigma;
    std::vector<Peak*> near;
    auto peak =
        std::ranges::lower_bound(peaks_, blob.place.y - reach, {}, [](const Peak& each) { return each.place.y; });
    for (; peak != peaks_.end() && peak->place.y <= blob.place.y + reach; ++peak) {
      if (std::abs(peak->place.x - blob.place.x) <= reach && !peak->is_absorbed &&
          peak->distance_to(blob.place) <= reach)
        near.push_back(&*peak);
    }
    if (near.size() < 2) return {};
    const double half = relief_.at(blob.place, kFinest * sigma_).value - blob.height / 2;
    std::erase_if(near, [&](const Peak* each) { return each->value < half; });
    return near;
  }

  /// A spot of its own has a hollow on the way to the middle of the blob that it lies on. A corner of that blob has
  /// none.
  [[nodiscard]] bool has_hollow(const Peak& peak, const Blob& blob) const {
    const double distance = peak.distance_to(blob.place) + 1e-9;
    const Point way{(blob.place.x - peak.place.x) / distance, (blob.place.y - peak.place.y) / distance};
    return std::ranges::any_of(std::array{1.0, 1.5, 2.0, 2.5}, [&](double sigmas) {
      const Point place{peak.place.x + sigmas * sigma_ * way.x, peak.place.y + sigmas * sigma_ * way.y};
      return relief_.at(place, kFinest * sigma_).along(way) < (is_crowd(blob) ? -0.01 * blob.height : 0);
    });
  }

  /// Gives `blob` one peak in place of those that are only its corners.
  void gather(const Blob& blob) {
    std::vector<Peak*> own = peaks_on(blob);
    if (own.size() < 2) return;
    const Bend bend = relief_.at(blob.place, blob.sigma);
    const double strength = bend.least();
    // A long blob is a train of spots, and two peaks are often a pair.
    if (!is_crowd(blob) && strength < 0.6 * bend.greatest()) return;
    const double weak = strength * (is_crowd(blob) ? 0.2 : own.size() == 2 ? 0.55 : 0.7);
    for (Peak* peak : own) peak->is_absorbed = peak->strength < weak && !has_hollow(*peak, blob);
    if (std::erase_if(own, std::mem_fn(&Peak::is_absorbed)) == 0) return;
    const auto within = [&](double sigmas) {
      return std::ranges::any_of(own,
                                 [&](const Peak* peak) { return peak->distance_to(blob.place) < sigmas * blob.sigma; });
    };
    if (own.size() == 1 && within(0.7)) {
      own[0]->is_absorbed = true;
    } else if (within(1)) {
      return;
    }
    const Point place{std::round(blob.place.x), std::round(blob.place.y)};
    const Marker marker{static_cast<std::uint32_t>(place.y * static_cast<double>(width_) + place.x),
                        static_cast<float>(1.2 * (blob.sigma - sigma_))};
    peaks_.insert(
        std::ranges::upper_bound(peaks_, marker.pixel, {}, [](const Peak& peak) { return peak.marker.pixel; }),
        {marker, place, relief_.at(place, kFinest * sigma_).value, strength});
  }

  Relief relief_;
  double sigma_;
  Index width_;
  /// In raster order.
  std::vector<Peak> peaks_;
};

}  // namespace

void sift_markers(Context& context, const Plan& plan, std::vector<Marker>& markers) {
  if (!markers.empty() && static_cast<double>(std::min(plan.image.shape.x, plan.image.shape.y)) >= 4 * plan.spot_sigma)
    markers = Sifter(context, plan, markers).markers();
}

}  // namespace biokern::gel

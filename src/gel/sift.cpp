// Every bend that a decision may need is asked for beforehand, in three batches, so that the image can stay on a GPU.
#include "gel/sift.hpp"

namespace biokern::gel {
namespace {

/// The scales on which peaks are sought, in spot sigmas.
constexpr std::array kScales{1.0, 0.65, 0.4};
constexpr double kFinest = kScales.back();
/// How far from a peak a hollow is sought, in spot sigmas.
constexpr std::array kHollows{1.0, 1.5, 2.0, 2.5};
/// The size of a blob that is only supposed, in spot sigmas.
constexpr double kSupposed = 1.2;

struct Peak {
  Marker marker;
  Point place;
  double value = 0;
  /// Its least curvature, on the scale at which that is greatest.
  double strength = -std::numeric_limits<double>::infinity();
  /// The peak in the middle of a blob is there only once it has taken the place of others.
  bool is_present = true;

  [[nodiscard]] double distance_to(Point other) const {
    return std::sqrt(std::pow(other.x - place.x, 2) + std::pow(other.y - place.y, 2));
  }
  /// The unit vector towards `other`.
  [[nodiscard]] Point way_to(Point other) const {
    const double distance = distance_to(other) + 1e-9;
    return {(other.x - place.x) / distance, (other.y - place.y) / distance};
  }
};

/// A peak on the upper half of a blob.
struct Member {
  Peak* peak;
  /// A spot of its own has a hollow on the way to the middle of the blob. A corner of that blob has none.
  bool has_hollow = false;
};

/// A blob with several peaks on it.
struct Mound {
  Blob blob;
  std::vector<Member> members;
  Peak middle{.is_present = false};
  /// One this large is mostly several spots, and takes in only the faintest peaks.
  bool is_crowd = false;

  /// Noise, or a top that is just cut off, puts several peaks this near the middle of one spot.
  [[nodiscard]] bool is_on_top(const Peak& peak) const {
    return !is_crowd && peak.distance_to(blob.place) < 0.8 * blob.sigma;
  }
  /// The strength below which one of `count` peaks may be only a corner.
  [[nodiscard]] double weak(std::size_t count) const {
    return middle.strength * (is_crowd ? 0.2 : count == 2 ? 0.55 : 0.7);
  }
};

Query query_at(Point place, double sigma) {
  return {static_cast<float>(place.x), static_cast<float>(place.y), static_cast<float>(sigma)};
}

std::vector<Peak> peaks_of(const Plan& plan, const std::vector<Marker>& markers, Bends bends) {
  std::vector<Peak> peaks;
  std::vector<Query> queries;
  for (const Marker& marker : markers) {
    const auto [y, x] = std::div(Index{marker.pixel}, plan.shape.x);
    peaks.push_back({marker, {static_cast<double>(x), static_cast<double>(y)}});
    for (const double share : kScales) queries.push_back(query_at(peaks.back().place, share * plan.spot_sigma));
  }
  const std::vector<Bend> answers = bends(queries);
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    double across = 0;
    for (const Bend& bend : std::span(answers).subspan(i * kScales.size(), kScales.size())) {
      peaks[i].value = bend.value;
      peaks[i].strength = std::max<double>(peaks[i].strength, bend.least());
      across = std::max<double>(across, bend.greatest());
    }
    // A ripple on a smear bends far less along it than across.
    peaks[i].marker.is_void = peaks[i].strength < 0.1 * across;
  }
  return peaks;
}

/// Those of `peaks`, which are sorted by row, that lie within two sigmas of `centre`.
std::vector<Member> peaks_near(const std::vector<Peak*>& peaks, Point centre, double sigma) {
  const double reach = 2 * sigma;
  std::vector<Member> near;
  auto peak = std::ranges::lower_bound(peaks, centre.y - reach, {}, [](const Peak* each) { return each->place.y; });
  for (; peak != peaks.end() && (*peak)->place.y <= centre.y + reach; ++peak) {
    if (std::abs((*peak)->place.x - centre.x) <= reach && (*peak)->distance_to(centre) <= reach)
      near.push_back({*peak});
  }
  return near;
}

/// A spot of the usual size is too small to be found as a blob, so one is supposed amid any peaks that lie close.
void suppose_blobs(double sigma, const std::vector<Peak*>& peaks, std::vector<Blob>& blobs) {
  for (const Peak* peak : peaks) {
    const std::vector<Member> near = peaks_near(peaks, peak->place, sigma);
    if (near.size() < 2 || near.front().peak != peak) continue;
    Point sum;
    for (const Member& member : near) sum = {sum.x + member.peak->place.x, sum.y + member.peak->place.y};
    const auto count = static_cast<double>(near.size());
    blobs.push_back({kSupposed * sigma, 4 * peak->strength, {sum.x / count, sum.y / count}});
  }
}

/// The bright blobs of one to ten spot sigmas that have several peaks, the smallest first.
std::vector<Mound> mounds_of(const Plan& plan, std::vector<Blob> blobs, std::vector<Peak>& peaks, Bends bends) {
  const double sigma = plan.spot_sigma;
  std::erase_if(blobs,
                [&](const Blob& blob) { return blob.height <= 0 || blob.sigma < sigma || blob.sigma > 10 * sigma; });
  std::vector<Peak*> sorted(peaks.size());
  std::ranges::transform(peaks, sorted.begin(), [](Peak& peak) { return &peak; });
  suppose_blobs(sigma, sorted, blobs);
  std::ranges::stable_sort(blobs, {}, &Blob::sigma);
  std::vector<Mound> mounds;
  std::vector<Query> queries;
  for (const Blob& blob : blobs) {
    Mound mound{
        .blob = blob, .members = peaks_near(sorted, blob.place, blob.sigma), .is_crowd = blob.sigma > 3 * sigma};
    if (mound.members.size() < 2) continue;
    mounds.push_back(std::move(mound));
    queries.insert(queries.end(), {query_at(blob.place, kFinest * sigma), query_at(blob.place, blob.sigma)});
  }
  const std::vector<Bend> answers = bends(queries);
  for (std::size_t i = 0; i < mounds.size(); ++i) {
    Mound& mound = mounds[i];
    const Point place{std::round(mound.blob.place.x), std::round(mound.blob.place.y)};
    const Marker marker{static_cast<std::uint32_t>(place.y * static_cast<double>(plan.shape.x) + place.x),
                        static_cast<float>(1.2 * (mound.blob.sigma - sigma))};
    const Bend& bend = answers[2 * i + 1];
    mound.middle = {marker, place, answers[2 * i].value, bend.least(), false};
    // A long blob is a train of spots, and two peaks are often a pair.
    const double roundness = mound.blob.sigma > kSupposed * sigma ? 0.6 : 0.75;
    if (!mound.is_crowd && bend.least() < roundness * bend.greatest()) mound.members.clear();
  }
  std::erase_if(mounds, [](const Mound& mound) { return mound.members.empty(); });

  std::vector<Peak*> middles;
  for (Mound& mound : mounds) {
    for (const Member& member : peaks_near(middles, mound.blob.place, mound.blob.sigma))
      mound.members.push_back(member);
    const double half = mound.middle.value - mound.blob.height / 2;
    std::erase_if(mound.members, [&](const Member& member) { return member.peak->value < half; });
    middles.insert(
        std::ranges::upper_bound(middles, mound.middle.place.y, {}, [](const Peak* each) { return each->place.y; }),
        &mound.middle);
  }
  return mounds;
}

void find_hollows(double sigma, std::vector<Mound>& mounds, Bends bends) {
  std::vector<std::pair<const Mound*, Member*>> doubtful;
  std::vector<Query> queries;
  for (Mound& mound : mounds) {
    for (Member& member : mound.members) {
      const bool is_weak = member.peak->strength < std::max(mound.weak(2), mound.weak(3));
      if (mound.members.size() < 2 || !(is_weak || mound.is_on_top(*member.peak))) continue;
      doubtful.emplace_back(&mound, &member);
      const Point place = member.peak->place;
      const Point way = member.peak->way_to(mound.blob.place);
      for (const double sigmas : kHollows) {
        // The far side of the blob would pass for a hollow.
        const double far = std::min(sigmas * sigma, 1.5 * member.peak->distance_to(mound.blob.place));
        queries.push_back(query_at({place.x + far * way.x, place.y + far * way.y}, kFinest * sigma));
      }
    }
  }
  const std::vector<Bend> answers = bends(queries);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const auto [mound, member] = doubtful[i / kHollows.size()];
    const Point way = member->peak->way_to(mound->blob.place);
    member->has_hollow |= answers[i].along(static_cast<float>(way.x), static_cast<float>(way.y)) <
                          (mound->is_crowd ? -0.01 * mound->blob.height : 0);
  }
}

/// Gives `mound` one peak in place of those that are only its corners.
void gather(Mound& mound) {
  std::vector<Member>& own = mound.members;
  const auto is_gone = [](const Member& member) { return !member.peak->is_present; };
  std::erase_if(own, is_gone);
  if (own.size() < 2) return;
  const auto is_twin = [&](const Member& member) { return mound.is_on_top(*member.peak) && !member.has_hollow; };
  const bool is_split = std::ranges::count_if(own, is_twin) > 1;
  for (const Member& member : own) {
    const bool is_corner = !member.has_hollow && member.peak->strength < mound.weak(own.size());
    member.peak->is_present = !is_corner && !(is_split && is_twin(member));
  }
  if (std::erase_if(own, is_gone) == 0) return;
  const auto within = [&](double sigmas) {
    return std::ranges::any_of(own, [&](const Member& member) {
      return member.peak->distance_to(mound.blob.place) < sigmas * mound.blob.sigma;
    });
  };
  if (own.size() == 1 && within(0.7)) {
    own[0].peak->is_present = false;
  } else if (within(1)) {
    return;
  }
  mound.middle.is_present = true;
}

}  // namespace

void sift(const Plan& plan, std::vector<Blob> blobs, Bends bends, std::vector<Marker>& markers) {
  std::vector<Peak> peaks = peaks_of(plan, markers, bends);
  std::vector<Mound> mounds = mounds_of(plan, std::move(blobs), peaks, bends);
  find_hollows(plan.spot_sigma, mounds, bends);
  for (Mound& mound : mounds) gather(mound);
  markers.clear();
  for (const Peak& peak : peaks) {
    if (peak.is_present) markers.push_back(peak.marker);
  }
  for (const Mound& mound : mounds) {
    if (mound.middle.is_present) markers.push_back(mound.middle.marker);
  }
  std::ranges::stable_sort(markers, {}, &Marker::pixel);
}

}  // namespace biokern::gel

// The conventions in which scanners store IQ data, and telling them apart.
#include <numbers>

#include "biokern/strain.hpp"
#include "core/fail.hpp"

namespace biokern::strain {
namespace {

using Iq = ImageView<const std::complex<float>>;

/// On the circle of frequencies that sampling leaves.
double apart(double a, double b) { return std::abs(std::remainder(a - b, 1)); }

/// Only under the right form do an echo's envelope and its carrier move together. 0 if they move too little to show
/// that.
double match_under(IqForm form, Iq pre, Iq post, double cycles) {
  constexpr Index kLines = 48;
  const Index first = std::max<Index>((pre.shape.x - kLines) / 2, 0);
  const Box middle{{first, std::min(first + kLines, pre.shape.x)}, {0, pre.shape.y}};
  const auto rf = [&](Iq frame) { return modulate(to_baseband(frame.crop(middle), form, cycles), 1, cycles).rf; };
  const Image<float> before = rf(pre);
  if (const Extent kernel = Options{}.kernel;
      static_cast<double>(before.shape().y) < kernel.axial || static_cast<double>(before.shape().x) < kernel.lateral)
    return 0;
  Context quiet({Backend::cpu}, 1);
  const Result result = track(quiet, before, rf(post));
  const auto moved = std::ranges::count_if(result.axial, [](float samples) { return std::abs(samples) > 1.5F; });
  return moved * 4 > result.axial.size() ? result.mean_correlation : 0;
}

}  // namespace

double mean_frequency(Iq iq) {
  std::complex<double> sum;
  for (Index y = 1; y < iq.shape.y; ++y) {
    for (Index x = 0; x < iq.shape.x; ++x)
      sum += std::complex<double>(iq(x, y)) * std::conj(std::complex<double>(iq(x, y - 1)));
  }
  return std::arg(sum) / (2 * std::numbers::pi);
}

Image<std::complex<float>> to_baseband(Iq iq, IqForm form, double cycles) {
  if (form == IqForm::automatic) refuse("the form of IQ data must be chosen before it is converted");
  const double centre = form == IqForm::modulated ? mean_frequency(iq) : 0;
  const bool is_conjugate =
      form == IqForm::conjugate || (form == IqForm::modulated && apart(centre, -cycles) < apart(centre, cycles) - 1e-6);
  auto baseband = Image<std::complex<float>>::copy_of(iq);
  for (Index row = 0; row < iq.shape.y * iq.shape.z && form != IqForm::baseband; ++row) {
    const double turns = form == IqForm::modulated ? cycles * static_cast<double>(row % iq.shape.y) : 0;
    const std::complex<float> back(std::polar(1.0, -2 * std::numbers::pi * turns));
    for (auto& value : std::span(baseband.row(row), iq.shape.x))
      value = (is_conjugate ? std::conj(value) : value) * back;
  }
  return baseband;
}

IqForm find_iq_form(Context& context, Iq pre, Iq post, double cycles) {
  const double centre = mean_frequency(pre);
  const double from_carrier = std::min(apart(centre, cycles), apart(centre, -cycles));
  // At one or two samples a period, a carrier leaves no trace in the spectrum, or none of its sign.
  const bool shows_carrier = apart(cycles, 0) > 0.1 && apart(cycles, 0.5) > 0.02;
  if (shows_carrier && 3 * from_carrier < std::abs(centre)) return IqForm::modulated;
  std::vector<std::pair<double, IqForm>> matches;
  for (const IqForm form : {IqForm::baseband, IqForm::conjugate, IqForm::modulated}) {
    if (form == IqForm::modulated && (3 * std::abs(centre) < from_carrier || apart(cycles, 0) < 0.01)) continue;
    matches.emplace_back(post.shape.size() > 0 ? match_under(form, pre, post, cycles) : 0, form);
  }
  std::ranges::sort(matches, std::greater{});
  // The wrong form must leave clearly more unexplained.
  if (1 - matches[1].first > 1.05 * (1 - matches[0].first) && matches.back().first > 0) return matches[0].second;
  context.warn({"iq_assumed", "iq",
                say("the IQ data was taken as baseband, since there is too little motion to check that; if Q has the "
                    "other sign, "
                    "all motion is reversed. Give --iq")});
  return IqForm::baseband;
}

}  // namespace biokern::strain

// The strain section of `biokern demo`.
#include <fmt/core.h>

#include "biokern/simulate/rf.hpp"
#include "report/strain.hpp"
#include "tasks/demo/sections.hpp"

namespace biokern::tasks {

Demonstration demonstrate_strain(Context& context) {
  const simulate::RfOptions phantom{.compression = 0.02};
  const Image<float> frames = simulate::rf(context, phantom);
  const strain::Result result = strain::track(context, frames.view().slice(0), frames.view().slice(1));
  Image<float> truth(result.valid.shape());
  simulate::RfMotion squares;
  double count = 0;
  for (Index y = 0; y < truth.shape().y; ++y) {
    for (Index x = 0; x < truth.shape().x; ++x) {
      const auto motion = [&](double deeper) {
        return rf_motion(phantom, static_cast<double>(result.samples[y]) + deeper,
                         static_cast<double>(result.lines[x]));
      };
      truth(x, y) = static_cast<float>(motion(0.5).axial - motion(-0.5).axial);
      if (result.valid(x, y) == 0) continue;
      squares.axial += std::pow(result.axial(x, y) - motion(0).axial, 2);
      squares.lateral += std::pow(result.lateral(x, y) - motion(0).lateral, 2);
      ++count;
    }
  }
  const report::Elastogram view(strain::b_mode(frames.view().slice(0)), result, 520);
  const auto scale = view.scale_for(truth, "Axial strain, %", 100);
  return {"Strain elastography",
          "Ultrasound echoes of a block with a stiff inclusion, before and after 2% compression. The inclusion is "
          "invisible in the echoes, but strains least.",
          view.draw(truth, scale),
          view.draw(result.axial_strain, scale),
          {{"Axial RMS error", fmt::format("{:.3f} samples", std::sqrt(squares.axial / count))},
           {"Lateral RMS error", fmt::format("{:.3f} lines", std::sqrt(squares.lateral / count))}}};
}

}  // namespace biokern::tasks

// The parts of `biokern demo`; each lies in its method's folder.
#pragma once

#include "report/page.hpp"

namespace biokern::tasks {

/// One method's run on its phantom.
struct Demonstration {
  std::string title;
  /// What was simulated and what the pictures show, in a sentence or two.
  std::string description;
  /// Two pictures of one size, roughly square and 400 to 800 pixels wide.
  report::Picture truth;
  report::Picture result;
  /// Agreement with the truth, such as {"Dice", "0.97"}.
  report::Facts agreement;
  std::array<const char*, 2> captions{"Truth", "Result"};
};

[[nodiscard]] Demonstration demonstrate_gel(Context& context);
[[nodiscard]] Demonstration demonstrate_tumor(Context& context);
[[nodiscard]] Demonstration demonstrate_lumen(Context& context);
[[nodiscard]] Demonstration demonstrate_strain(Context& context);
[[nodiscard]] Demonstration demonstrate_alignment(Context& context);
[[nodiscard]] Demonstration demonstrate_cgra(Context& context);

}  // namespace biokern::tasks

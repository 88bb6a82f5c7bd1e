// The parts of `biokern demo`. Each method registers its own.
#pragma once

#include "report/page.hpp"

namespace biokern::cli {

/// One method's run on its phantom.
struct Demonstration {
  /// What was simulated and what the pictures show, in a sentence or two.
  std::string description;
  /// Two pictures of one size, roughly square and 400 to 800 pixels wide.
  report::Picture truth;
  report::Picture result;
  /// Agreement with the truth, such as {"Dice", "0.97"}.
  report::Facts agreement;
};

/// `const DemoSection section(3, "OCT lumen", demonstrate);` at namespace scope.
struct DemoSection {
  /// Sections appear in the order of `position`: gel 1, tumor 2, lumen 3, strain 4, align 5.
  DemoSection(int position, std::string title, Demonstration (*demonstrate)(Context&));
};

}  // namespace biokern::cli

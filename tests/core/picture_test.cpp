// Drawing on the pictures of reports.
#include "report/picture.hpp"

#include "support/backends.hpp"

namespace biokern::report {
namespace {

/// The last row with any ink.
Index foot_of(std::string_view text) {
  Picture picture({100, 60});
  draw_text(picture, {5, 5}, text, kWhite, 40);
  Index foot = 0;
  for (Index i = 0; i < picture.size(); ++i) foot = picture[i].r > 0 ? i / picture.shape().x : foot;
  return foot;
}

TEST(Picture, DrawsASuperscriptAsOneRaisedLetter) {
  EXPECT_GT(foot_of("²"), 0);
  EXPECT_LT(foot_of("²"), foot_of("2") - 5);
}

}  // namespace
}  // namespace biokern::report

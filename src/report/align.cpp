#include "report/align.hpp"

namespace biokern::report {

Picture alignment_picture(std::string_view query, std::string_view target, const align::Cigar& cigar) {
  constexpr Index kPerLine = 32;
  constexpr Index kLines = 9;
  constexpr Shape kCell{18, 24};
  constexpr Index kLineHeight = 65;
  constexpr Index kMargin = 12;
  Picture picture({kPerLine * kCell.x + 2 * kMargin, kPerLine * kCell.x + 2 * kMargin}, kWhite);
  Index column = 0;
  for (const align::Run run : cigar) {
    const char symbol = run.symbol();
    const Picture tile(kCell, symbol == '=' ? blend(kWhite, kInk, 0.07) : symbol == 'X' ? kOrange : kSkyBlue);
    for (Index k = 0; k < run.length() && column < kPerLine * kLines; ++k, ++column) {
      const Index left = kMargin + column % kPerLine * kCell.x;
      const auto draw = [&](std::string_view& letters, bool is_gap, Index row) {
        const Index top = kMargin + column / kPerLine * kLineHeight + row * kCell.y;
        paste(picture, tile, left, top);
        draw_text(picture, {static_cast<double>(left) + 8.5, static_cast<double>(top + 2)},
                  is_gap ? "-" : letters.substr(0, 1), kInk, 20, 0.5);
        letters.remove_prefix(is_gap ? 0 : 1);
      };
      draw(query, symbol == 'D', 0);
      draw(target, symbol == 'I', 1);
    }
  }
  return picture;
}

}  // namespace biokern::report

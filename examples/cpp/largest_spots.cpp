// Counts the protein spots of a gel, and prints the five largest.
#include <algorithm>
#include <biokern/gel.hpp>
#include <biokern/io.hpp>
#include <iostream>
#include <ranges>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: largest_spots IMAGE\n";
    return 2;
  }
  biokern::Context context;
  const auto image = biokern::io::to_grey(context, biokern::io::read(context, argv[1]));
  auto spots = biokern::gel::detect(context, image).spots;

  std::cout << spots.size() << " spots\n";
  std::ranges::sort(spots, std::greater{}, &biokern::gel::Spot::volume);
  for (const biokern::gel::Spot& spot : spots | std::views::take(5)) {
    std::cout << "x=" << spot.x << " y=" << spot.y << " volume=" << spot.volume << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

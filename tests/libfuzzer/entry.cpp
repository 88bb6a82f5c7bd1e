// libFuzzer's way into the parser that BIOKERN_PARSER names.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "../fuzz/extremes.hpp"
#include "../fuzz/parsers.hpp"
#include "core/random.hpp"

extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t count, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t count, std::size_t room, unsigned seed) {
  using biokern::test::kExtremes;
  biokern::Random random(seed);
  const auto numbers = biokern::test::numbers_in({bytes, count});
  if (numbers.empty() || random.below(2) == 0) return LLVMFuzzerMutate(bytes, count, room);
  const std::string_view number = numbers[random.below(std::ssize(numbers))];
  std::string text(bytes, count);
  text.replace(number.data() - bytes, number.size(), kExtremes[random.below(std::ssize(kExtremes))]);
  return text.copy(bytes, room);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  static const char* const name = std::getenv("BIOKERN_PARSER");
  biokern::test::accepts(name != nullptr ? name : "", {bytes, count});
  return 0;
}

// corpus/PARSER/ holds the fuzzer's seeds and what it has found. A file's name starts with "bad-" if it is refused.
#include "biokern/io/read.hpp"
#include "extremes.hpp"
#include "parsers.hpp"
#include "support/backends.hpp"

namespace biokern::test {
namespace {

template <class Check>
void for_each_file(const Check& check) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(BIOKERN_CORPUS)) {
    if (entry.is_directory()) continue;
    SCOPED_TRACE(entry.path());
    check(entry.path().parent_path().filename().string(), io::read_bytes(entry.path()),
          entry.path().filename().string().starts_with("bad-"));
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(Corpus, IsReadOrRefusedAsItsNamesSay) {
  for_each_file([](const std::string& parser, const std::string& bytes, bool is_bad) {
    EXPECT_EQ(accepts(parser, bytes), !is_bad);
  });
}

TEST(Corpus, IsReadOrRefusedWithAnyNumberMadeExtreme) {
  for_each_file([](const std::string& parser, const std::string& bytes, bool is_bad) {
    if (is_bad) return;
    for (const std::string_view number : numbers_in(bytes)) {
      for (const std::string_view extreme : kExtremes) {
        const std::string changed = std::string(bytes).replace(number.data() - bytes.data(), number.size(), extreme);
        EXPECT_NO_THROW(accepts(parser, changed)) << changed;
      }
    }
  });
}

}  // namespace
}  // namespace biokern::test

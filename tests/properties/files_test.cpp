// What is written reads back the same, whatever its type, shape or text.
#include <fmt/format.h>
#include <unistd.h>

#include "biokern/io.hpp"
#include "generators.hpp"
#include "io/formats.hpp"
#include "io/sheet.hpp"

namespace biokern::test {
namespace {

class Files : public ::testing::Test {
 protected:
  Files() { std::filesystem::create_directories(folder); }
  ~Files() override { std::filesystem::remove_all(folder); }

  const io::Path folder = std::filesystem::temp_directory_path() / fmt::format("biokern-files-{}", getpid());
  Context context;
};

TEST_F(Files, KeepEveryValueOrRefuseToHoldIt) {
  for (const char* extension : {"npy", "mat", "h5", "tif", "png", "nii", "nii.gz", "nrrd", "mha", "dcm"}) {
    SCOPED_TRACE(extension);
    int written = 0;
    expect_always([&] {
      io::Array array{{.scalar = static_cast<io::Scalar>(pick(0, 11)), .shape = {pick(1, 9), pick(1, 70)}}};
      if (pick(0, 1) == 1) array.shape.insert(array.shape.begin(), pick(2, 5));
      array.storage = allocate(array.bytes());
      Random random(pick(0, 1000));
      // Below 0x7f, so that no float is infinite or NaN.
      for (std::byte& byte : array.values<std::byte>()) byte = static_cast<std::byte>(random.below(127));
      const io::Path path = folder / fmt::format("array.{}", extension);
      try {
        io::write(context, path, array);
      } catch (const InvalidInput&) {
        return;
      }
      ++written;
      const io::Array back = io::read(context, path, {.variable = path.extension() == ".mat" ? "data" : ""});
      // DICOM's classes for such pictures have no signed pixels, and none of these values is negative.
      const bool loses_sign = path.extension() == ".dcm" && array.scalar == io::Scalar::i16;
      RC_ASSERT(to_string(back.scalar) == to_string(loses_sign ? io::Scalar::u16 : array.scalar));
      RC_ASSERT(to_string(back.extent()) == to_string(array.extent()));
      RC_ASSERT(std::ranges::equal(back.values<std::byte>(), array.values<std::byte>()));
    });
    EXPECT_GT(written, 0);
  }
}

TEST_F(Files, KeepTextInItsCellAndNeverStartAFormula) {
  const auto piece = rc::gen::element<std::string>("a", "=", "+", "-", "@", ",", ";", "\"", "'", "\n", "\t", " ", "胶");
  expect_always([&] {
    std::vector<std::string> texts;
    for (const auto& pieces : *rc::gen::nonEmpty(rc::gen::container<std::vector<std::vector<std::string>>>(
             rc::gen::container<std::vector<std::string>>(piece)))) {
      texts.push_back(fmt::format("{}{}z", *rc::gen::element('a', '=', '+', '-', '@', '"'), fmt::join(pieces, "")));
    }
    Table table;
    table.add("name", texts);
    table.add("size", texts, &std::string::size);
    io::write_csv(folder / "table.csv", table);
    const auto rows = io::read_sheet(folder / "table.csv", {"name", "size"});
    RC_ASSERT(rows.size() == texts.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      RC_ASSERT(rows[i].text("name") == (texts[i].find_first_of("=+-@") == 0 ? "'" : "") + texts[i]);
      RC_ASSERT(rows[i].text("size") == std::to_string(texts[i].size()));
    }
  });
}

TEST_F(Files, GiveTheSameRecordsHoweverFastqIsWrapped) {
  expect_always([&] {
    const char* ending = *rc::gen::element<const char*>("\n", "\r\n");
    const auto width = static_cast<std::size_t>(pick(1, 12));
    const auto wrapped = [&](const std::string& letters) {
      std::string lines;
      for (std::size_t i = 0; i < letters.size(); i += width) lines += letters.substr(i, width) + ending;
      return lines;
    };
    std::vector<io::Sequence> records(pick(1, 5));
    std::string text;
    for (io::Sequence& record : records) {
      const auto length = static_cast<std::size_t>(pick(0, 20));
      record.letters = *rc::gen::container<std::string>(length, rc::gen::element('A', 'c', 'N'));
      record.qualities = *rc::gen::container<std::string>(length, rc::gen::element('@', '+', '>', ';', 'I'));
      text += fmt::format("@id{0}{1}+{0}{2}", ending, wrapped(record.letters), wrapped(record.qualities));
    }
    io::write_bytes(folder / "reads.fq", text.substr(0, text.size() - pick(0, 1)));
    const auto back = io::read_sequences(folder / "reads.fq");
    RC_ASSERT(std::ranges::equal(back, records, [](const io::Sequence& a, const io::Sequence& b) {
      return a.letters == b.letters && a.qualities == b.qualities;
    }));
  });
}

}  // namespace
}  // namespace biokern::test

#include "io/dicom/fields.hpp"

#include <ranges>

#include "io/compression.hpp"

namespace biokern::io::dicom {

/// How elements are written.
struct Syntax {
  bool has_types = false;
  bool big_endian = false;
};

struct Element {
  Tag tag;
  std::string_view value;
  /// Of the value: one of unknown type is always implicit and little-endian.
  Syntax syntax;
};

struct DataSet {
  Path path;
  /// What the values lie in.
  std::shared_ptr<const std::string> bytes;
  bool big_endian = false;
  std::vector<Element> elements;
};

namespace {

constexpr Tag kItem{0xfffee000};
constexpr Tag kItemEnd{0xfffee00d};
constexpr Tag kSequenceEnd{0xfffee0dd};
constexpr std::uint32_t kUndefinedLength = 0xffffffff;
constexpr int kDeepestNesting = 64;

/// The bytes in memory end within an element.
struct RanOut : std::exception {};

[[noreturn]] void refuse_damaged(const Path& path) {
  refuse_file(path, "its DICOM data is damaged; copy or export it again");
}

bool is_type(std::string_view text) {
  return text.size() == 2 && std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
}

/// What comes before a value.
struct Start {
  Tag tag;
  std::string_view type;
  std::uint32_t length = 0;
};

class Cursor {
 public:
  Cursor(const Path& path, std::string_view bytes) : path_(path), rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  Start start(Syntax syntax) {
    const std::uint32_t group = number(2, syntax);
    Start start{Tag{group << 16 | number(2, syntax)}};
    // Some writers leave the types out within sequences.
    if (syntax.has_types && group != 0xfffe && is_type(rest_.substr(0, 2))) start.type = take(2);
    constexpr std::string_view kLongTypes = "OB OD OF OL OV OW SQ SV UC UN UR UT UV";
    const bool is_long = !start.type.empty() && kLongTypes.find(start.type) != std::string_view::npos;
    if (is_long) take(2);
    start.length = number(start.type.empty() || is_long ? 4 : 2, syntax);
    return start;
  }

  /// A value without a length runs to its delimiter, which is passed over.
  Element element(const Start& start, Syntax syntax, int depth = 0) {
    if (start.type == "UN") syntax = {};
    if (start.length != kUndefinedLength) return {start.tag, take(start.length), syntax};
    if (depth > kDeepestNesting) refuse_file(path_, "its DICOM sequences nest too deeply; export it again");
    for (const std::string_view all = rest_;;) {
      const std::size_t size = all.size() - rest_.size();
      const Start inner = this->start(syntax);
      if (inner.tag == (start.tag == kItem ? kItemEnd : kSequenceEnd)) return {start.tag, all.substr(0, size), syntax};
      if (start.tag != kItem && inner.tag != kItem) refuse_damaged(path_);
      element(inner, syntax, depth + 1);
    }
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw RanOut();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint32_t number(std::size_t size, Syntax syntax) {
    const std::string_view bytes = take(size);
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < size; ++i)
      value = value << 8 | static_cast<std::uint8_t>(bytes[syntax.big_endian ? i : size - 1 - i]);
    return value;
  }

  const Path& path_;
  std::string_view rest_;
};

/// Of a repeated element, the last.
const Element* find(const DataSet* set, Tag tag) {
  if (set == nullptr) return nullptr;
  const auto found = std::ranges::find(set->elements.rbegin(), set->elements.rend(), tag, &Element::tag);
  return found == set->elements.rend() ? nullptr : &*found;
}

/// Throws RanOut unless `bytes` reach the pixels, or are the `whole` file.
File parse(const Path& path, std::shared_ptr<const std::string> bytes, bool is_whole) {
  const bool has_preamble = bytes->size() >= 132 && bytes->compare(128, 4, "DICM") == 0;
  Cursor head(path, std::string_view(*bytes).substr(has_preamble ? 132 : 0));
  DataSet meta{path, bytes};
  while (head.rest().starts_with(std::string_view("\2\0", 2)))
    meta.elements.push_back(head.element(head.start({true}), {true}));
  if (head.rest().size() < 8) throw RanOut();
  File file{Fields(std::make_shared<DataSet>(std::move(meta)))};

  const std::string_view stated = file.meta.text(Tag::transfer_syntax);
  if (stated == "1.2.840.10008.1.2.1.99")
    bytes = file.inflated = std::make_shared<std::string>(inflate_raw(path, bytes->size() - head.rest().size()));
  Cursor cursor(path, file.inflated ? *bytes : head.rest());
  if (cursor.rest().size() < 8) refuse_truncated(path);
  // Files do not always have the types that their transfer syntax promises, so the first element decides.
  const Syntax syntax{is_type(cursor.rest().substr(4, 2)), stated == "1.2.840.10008.1.2.2"};
  DataSet top{path, bytes, syntax.big_endian};
  while (!file.pixels && (!cursor.rest().empty() || !(is_whole || file.inflated))) {
    const Start start = cursor.start(syntax);
    if (start.tag != Tag::pixels && start.tag != Tag::float_pixels && start.tag != Tag::double_pixels) {
      top.elements.push_back(cursor.element(start, syntax));
      continue;
    }
    if (syntax.has_types && start.type.empty()) refuse_damaged(path);
    file.pixels = {start.tag, bytes->size() - cursor.rest().size(), std::nullopt, start.type == "OW"};
    if (start.length != kUndefinedLength) file.pixels->size = start.length;
  }
  file.top = Fields(std::make_shared<DataSet>(std::move(top)));
  return file;
}

}  // namespace

std::string_view Fields::bytes(Tag tag) const {
  const Element* element = find(set_.get(), tag);
  return element ? element->value : std::string_view();
}

std::vector<double> Fields::numbers(Tag tag, std::size_t count) const {
  std::vector<double> values;
  for (const std::string_view part : split(text(tag), '\\')) {
    if (const auto value = to_number(part)) values.push_back(*value);
  }
  return values.size() == count ? values : std::vector<double>();
}

std::vector<Fields> Fields::items(Tag tag) const try {
  std::vector<Fields> all;
  const Element* sequence = find(set_.get(), tag);
  if (sequence == nullptr) return all;
  const Syntax syntax = sequence->syntax;
  for (Cursor list(set_->path, sequence->value); !list.rest().empty();) {
    const Start start = list.start(syntax);
    if (start.tag == kSequenceEnd) break;
    if (start.tag != kItem) refuse_damaged(set_->path);
    DataSet item{set_->path, set_->bytes, syntax.big_endian};
    for (Cursor cursor(set_->path, list.element(start, syntax).value); !cursor.rest().empty();)
      item.elements.push_back(cursor.element(cursor.start(syntax), syntax));
    all.emplace_back(std::make_shared<DataSet>(std::move(item)));
  }
  return all;
} catch (const RanOut&) {
  refuse_damaged(set_->path);
}

Fields Fields::first(Tag tag) const {
  const std::vector<Fields> all = items(tag);
  return all.empty() ? Fields() : all.front();
}

bool Fields::is_big_endian() const { return set_ && set_->big_endian; }

File parse_file(const Path& path) {
  const InputFile file(path);
  // The header's length is unknown, and the pixels after it may be gigabytes.
  for (std::size_t size = std::size_t{16} << 10;; size *= 4) {
    try {
      return parse(path, std::make_shared<std::string>(file.head(size)), size >= file.size());
    } catch (const RanOut&) {
      if (size >= file.size()) refuse_truncated(path);
    }
  }
}

}  // namespace biokern::io::dicom

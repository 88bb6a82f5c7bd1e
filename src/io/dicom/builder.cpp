#include "io/dicom/builder.hpp"

#include <random>

namespace biokern::io::dicom {
namespace {

constexpr Tag kHeaderLength{0x00020000};
constexpr Tag kHeaderVersion{0x00020001};
constexpr Tag kMediaInstance{0x00020003};
constexpr Tag kImplementation{0x00020012};
constexpr Tag kItem{0xfffee000};

template <class T>
std::string little_endian(std::size_t value) {
  if (value > std::numeric_limits<T>::max()) refuse("DICOM cannot hold a value of {} bytes", value);
  const auto narrow = static_cast<T>(value);
  return {reinterpret_cast<const char*>(&narrow), sizeof narrow};
}

std::string encode(Tag tag) {
  const auto both = static_cast<std::uint32_t>(tag);
  return little_endian<std::uint16_t>(both >> 16) + little_endian<std::uint16_t>(both & 0xffff);
}

}  // namespace

Builder& Builder::add(Tag tag, VR type, std::string_view value) {
  constexpr std::string_view kNames = "ATCSDADSFDISLOPNSHSSTMUIULUSOBOWSQUN";
  const std::size_t size = value.size() + value.size() % 2;
  // A value too long for its type's 16-bit length is written as of unknown type (PS3.5, 6.2.2).
  const VR written = type < VR::ob && size > 0xffff ? VR::un : type;
  std::string& element = elements_[tag] = encode(tag);
  element.reserve(12 + size);
  element += kNames.substr(2 * static_cast<std::size_t>(written), 2);
  element += little_endian<std::uint16_t>(written < VR::ob ? size : 0);
  if (written >= VR::ob) element += little_endian<std::uint32_t>(size);
  element += value;
  if (size > value.size()) element += type == VR::ui || type == VR::ob ? '\0' : ' ';
  return *this;
}

Builder& Builder::pointer(Tag tag, Tag target) { return add(tag, VR::at, encode(target)); }

Builder& Builder::sequence(Tag tag, const std::vector<Builder>& items) {
  std::string value;
  for (const Builder& item : items) {
    const std::string content = item.encoded();
    value += encode(kItem) + little_endian<std::uint32_t>(content.size()) + content;
  }
  return add(tag, VR::sq, value);
}

std::string Builder::encoded() const {
  std::string all;
  for (const auto& [tag, element] : elements_) all += element;
  return all;
}

void Builder::write(const Path& path) const {
  const auto uid = [&](Tag tag) { return std::string_view(elements_.at(tag)).substr(8); };
  Builder header;
  header.add(kHeaderVersion, VR::ob, {"\0\1", 2})
      .add(Tag::media_class, VR::ui, uid(Tag::sop_class))
      .add(kMediaInstance, VR::ui, uid(Tag::sop_instance))
      .add(Tag::transfer_syntax, VR::ui, "1.2.840.10008.1.2.1")
      .add(kImplementation, VR::ui, "2.25.90738009971252358104110097964636257218");
  header.add(kHeaderLength, VR::ul, little_endian<std::uint32_t>(header.encoded().size()));
  OutputFile file(path);
  file.write(std::string(128, '\0') + "DICM" + header.encoded());
  for (const auto& [tag, element] : elements_) file.write(element);
  file.close();
}

/// A random UUID as one number (PS3.5, B.2).
std::string new_uid() {
  std::random_device source;
  std::uniform_int_distribution<std::uint64_t> draw;
  const __uint128_t high = (draw(source) & ~0xf000ULL) | 0x4000;
  return fmt::format("2.25.{}", high << 64 | draw(source) >> 2 | 1ULL << 63);
}

}  // namespace biokern::io::dicom

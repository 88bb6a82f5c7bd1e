// Composing a DICOM data set, which GDCM then writes.
#pragma once

#include <fmt/format.h>
#include <gdcmDataSet.h>
#include <gdcmSequenceOfItems.h>

#include "io/dicom/tags.hpp"
#include "io/files.hpp"

namespace biokern::io::dicom {

class Builder {
 public:
  Builder& bytes(Tag tag, gdcm::VR type, std::string_view value) {
    gdcm::DataElement element(static_cast<std::uint32_t>(tag), 0, type);
    element.SetByteValue(std::to_address(value.begin()), static_cast<std::uint32_t>(value.size()));
    set.Replace(element);
    return *this;
  }
  /// Values have an even length: UIDs are padded with NUL, other text with a space.
  Builder& text(Tag tag, gdcm::VR type, std::string value) {
    if (value.size() % 2 == 1) value += type == gdcm::VR::UI ? '\0' : ' ';
    return bytes(tag, type, value);
  }
  Builder& decimals(Tag tag, const std::vector<double>& values) {
    return text(tag, gdcm::VR::DS, fmt::format("{:.9g}", fmt::join(values, "\\")));
  }
  template <class T>
  Builder& binary(Tag tag, T value) {
    const gdcm::VR type = std::is_floating_point_v<T> ? gdcm::VR::FD
                          : std::is_signed_v<T>       ? gdcm::VR::SS
                                                      : gdcm::VR::US;
    return bytes(tag, type, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  Builder& whole(Tag tag, Index value) { return binary(tag, static_cast<std::uint16_t>(value)); }
  Builder& sequence(Tag tag, const std::vector<Builder>& items) {
    const gdcm::SmartPointer<gdcm::SequenceOfItems> value = new gdcm::SequenceOfItems;
    for (const Builder& item : items) value->AddNewUndefinedLengthItem().SetNestedDataSet(item.set);
    gdcm::DataElement element(static_cast<std::uint32_t>(tag), 0, gdcm::VR::SQ);
    element.SetValue(*value);
    element.SetVLToUndefined();
    set.Replace(element);
    return *this;
  }

  gdcm::DataSet set;
};

[[nodiscard]] std::string new_uid();
/// In explicit little endian.
void write_data_set(const Path& path, const Builder& top);

}  // namespace biokern::io::dicom

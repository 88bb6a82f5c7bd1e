// Typed access to a DICOM data set, whether or not the file states its value representations.
#pragma once

#include <gdcmDataSet.h>
#include <gdcmSequenceOfItems.h>

#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace biokern::io::dicom {

/// The standard's tags that we read or write, as 0xGGGGEEEE. None of them identifies a patient or a date.
enum class Tag : std::uint32_t {
  media_class = 0x00020002,
  transfer_syntax = 0x00020010,
  image_type = 0x00080008,
  sop_class = 0x00080016,
  sop_instance = 0x00080018,
  modality = 0x00080060,
  echo_number = 0x00180086,
  spacing_between_slices = 0x00180088,
  frame_time = 0x00181063,
  pullback_rate = 0x00183101,
  ultrasound_regions = 0x00186011,
  region_units_x = 0x00186024,
  region_units_y = 0x00186026,
  region_delta_x = 0x0018602c,
  region_delta_y = 0x0018602e,
  study = 0x0020000d,
  series = 0x0020000e,
  series_number = 0x00200011,
  instance_number = 0x00200013,
  position = 0x00200032,
  orientation = 0x00200037,
  plane_position = 0x00209113,
  plane_orientation = 0x00209116,
  samples = 0x00280002,
  photometric = 0x00280004,
  planar = 0x00280006,
  frames = 0x00280008,
  rows = 0x00280010,
  columns = 0x00280011,
  pixel_spacing = 0x00280030,
  bits_allocated = 0x00280100,
  bits_stored = 0x00280101,
  high_bit = 0x00280102,
  is_signed = 0x00280103,
  padding = 0x00280120,
  intercept = 0x00281052,
  slope = 0x00281053,
  palette_descriptor = 0x00281101,
  red_palette = 0x00281201,
  green_palette = 0x00281202,
  blue_palette = 0x00281203,
  pixel_measures = 0x00289110,
  value_transformation = 0x00289145,
  refractive_index = 0x00520004,
  a_line_spacing = 0x00520014,
  z_offset_applied = 0x00520026,
  intravascular_frame = 0x00520027,
  longitudinal_distance = 0x00520028,
  oct_frame = 0x00520029,
  z_offset = 0x00520030,
  rotation = 0x00520031,
  first_a_line = 0x00520034,
  padded_a_lines = 0x00520038,
  refractive_index_applied = 0x0052003a,
  shared_groups = 0x52009229,
  frame_groups = 0x52009230,
  pixels = 0x7fe00010,
};

inline constexpr std::string_view kPolarOctClass = "1.2.840.10008.5.1.4.1.1.14.2";

[[nodiscard]] inline gdcm::Tag to_gdcm(Tag tag) { return {static_cast<std::uint32_t>(tag)}; }

/// A data set, or none: every look-up in that finds nothing.
class Fields {
 public:
  Fields() = default;
  explicit Fields(const gdcm::DataSet& set, const gdcm::SmartPointer<gdcm::SequenceOfItems>& owner = {})
      : set_(&set), owner_(owner) {}

  explicit operator bool() const { return set_ != nullptr; }

  [[nodiscard]] std::string_view bytes(Tag tag) const {
    const gdcm::ByteValue* value = has(tag) ? set_->GetDataElement(to_gdcm(tag)).GetByteValue() : nullptr;
    return value && value->GetPointer() ? std::string_view(value->GetPointer(), value->GetLength())
                                        : std::string_view();
  }
  [[nodiscard]] std::string_view text(Tag tag) const { return trim(bytes(tag)); }

  /// Decimal or integer strings; empty unless there are exactly `count`.
  [[nodiscard]] std::vector<double> numbers(Tag tag, std::size_t count) const {
    std::vector<double> values;
    for (const std::string_view part : split(text(tag), '\\')) {
      if (const auto value = to_number(part)) values.push_back(*value);
    }
    return values.size() == count ? values : std::vector<double>();
  }
  [[nodiscard]] std::optional<double> number(Tag tag) const { return to_number(text(tag)); }

  /// A binary value: US, SS or FD.
  template <class T>
  [[nodiscard]] std::optional<T> binary(Tag tag, std::size_t position = 0) const {
    if (bytes(tag).size() < (position + 1) * sizeof(T)) return std::nullopt;
    T value;
    std::memcpy(&value, bytes(tag).data() + position * sizeof(T), sizeof(T));
    return value;
  }

  [[nodiscard]] std::vector<Fields> items(Tag tag) const {
    std::vector<Fields> all;
    if (!has(tag)) return all;
    const auto sequence = set_->GetDataElement(to_gdcm(tag)).GetValueAsSQ();
    for (std::size_t i = 1; sequence && i <= sequence->GetNumberOfItems(); ++i) {
      all.emplace_back(sequence->GetItem(i).GetNestedDataSet(), sequence);
    }
    return all;
  }
  [[nodiscard]] Fields first(Tag tag) const {
    const std::vector<Fields> all = items(tag);
    return all.empty() ? Fields() : all.front();
  }

 private:
  [[nodiscard]] bool has(Tag tag) const { return set_ && set_->FindDataElement(to_gdcm(tag)); }

  const gdcm::DataSet* set_ = nullptr;
  /// Keeps a sequence that GDCM parsed on demand alive.
  gdcm::SmartPointer<gdcm::SequenceOfItems> owner_;
};

}  // namespace biokern::io::dicom

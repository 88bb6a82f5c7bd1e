// One multi-frame DICOM file with new UIDs, and nothing about a patient.
#include "biokern/io/write.hpp"

#include <fmt/format.h>
#include <gdcmUIDGenerator.h>
#include <gdcmWriter.h>

#include <sstream>

#include "io/dicom/fields.hpp"
#include "io/formats.hpp"
#include "io/vector3.hpp"

namespace biokern::io {
namespace {

using dicom::Tag;
using gdcm::VR;

class Builder {
 public:
  Builder& bytes(Tag tag, VR type, std::string_view value) {
    gdcm::DataElement element(to_gdcm(tag), 0, type);
    element.SetByteValue(std::to_address(value.begin()), static_cast<std::uint32_t>(value.size()));
    set.Replace(element);
    return *this;
  }
  /// Values have an even length: UIDs are padded with NUL, other text with a space.
  Builder& text(Tag tag, VR type, std::string value) {
    if (value.size() % 2 == 1) value += type == VR::UI ? '\0' : ' ';
    return bytes(tag, type, value);
  }
  Builder& decimals(Tag tag, const std::vector<double>& values) {
    return text(tag, VR::DS, fmt::format("{:.9g}", fmt::join(values, "\\")));
  }
  template <class T>
  Builder& binary(Tag tag, T value) {
    const VR type = std::is_floating_point_v<T> ? VR::FD : std::is_signed_v<T> ? VR::SS : VR::US;
    return bytes(tag, type, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  Builder& sequence(Tag tag, const std::vector<Builder>& items) {
    const gdcm::SmartPointer<gdcm::SequenceOfItems> value = new gdcm::SequenceOfItems;
    for (const Builder& item : items) value->AddNewUndefinedLengthItem().SetNestedDataSet(item.set);
    gdcm::DataElement element(to_gdcm(tag), 0, VR::SQ);
    element.SetValue(*value);
    element.SetVLToUndefined();
    set.Replace(element);
    return *this;
  }

  gdcm::DataSet set;
};

void add_geometry(Builder& top, const Array& array) {
  const auto& [spacing, placement] = array.geometry;
  Builder measures;
  if (spacing.x && spacing.y) measures.decimals(Tag::pixel_spacing, {*spacing.y, *spacing.x});
  if (spacing.z) measures.decimals(Tag::spacing_between_slices, {*spacing.z});
  Builder shared;
  shared.sequence(Tag::pixel_measures, {measures});
  if (placement) {
    const auto& [x, y, z] = placement->axes;
    shared.sequence(Tag::plane_orientation,
                    {Builder().decimals(Tag::orientation, {x[0], x[1], x[2], y[0], y[1], y[2]})});
  }
  std::vector<Builder> frames(array.extent().z);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (placement) {
      const Vector3 place = placement->origin_mm + static_cast<double>(i) * step_along(array.geometry, 2);
      frames[i].sequence(Tag::plane_position, {Builder().decimals(Tag::position, {place.begin(), place.end()})});
    }
    if (array.polar) {
      const auto offset = static_cast<std::int16_t>(std::lround(array.polar->depth_offset.at(i)));
      frames[i].sequence(Tag::oct_frame, {Builder().binary(Tag::z_offset, offset)});
    }
  }
  top.sequence(Tag::shared_groups, {shared}).sequence(Tag::frame_groups, frames);
  if (!array.polar) return;
  top.binary(Tag::a_line_spacing, array.polar->sample_spacing_mm)
      .binary(Tag::first_a_line, array.polar->first_line_degrees)
      .text(Tag::rotation, VR::CS, array.polar->clockwise ? "CW" : "CC")
      .text(Tag::refractive_index_applied, VR::CS, "YES")
      .text(Tag::z_offset_applied, VR::CS, "NO");
}

}  // namespace

void write_dicom(const Path& path, const Array& array) {
  const Shape extent = array.extent();
  const bool words = array.channels == 1 && (array.scalar == Scalar::u16 || array.scalar == Scalar::i16);
  if ((!words && array.scalar != Scalar::u8) || array.shape.size() > 3 || std::max(extent.x, extent.y) > 65535 ||
      array.bytes() >= 0xffffffff) {
    refuse_file(path.filename(), "DICOM cannot hold {} {} values; use .nii.gz", shape_text(array.shape),
                to_string(array.scalar));
  }
  const auto short_value = [](auto value) { return static_cast<std::uint16_t>(value); };
  // The multi-frame secondary capture classes, for colour, words and bytes.
  const std::string capture = fmt::format("1.2.840.10008.5.1.4.1.1.7.{}", array.channels == 3 ? 4 : words ? 3 : 2);
  Builder top;
  top.text(Tag::sop_class, VR::UI, array.polar ? std::string(dicom::kPolarOctClass) : capture)
      .text(Tag::modality, VR::CS, array.polar ? "IVOCT" : "OT")
      .text(Tag::photometric, VR::CS,
            array.channels == 3   ? "RGB"
            : array.white_is_zero ? "MONOCHROME1"
                                  : "MONOCHROME2")
      .text(Tag::frames, VR::IS, std::to_string(extent.z))
      .binary(Tag::samples, short_value(array.channels))
      .binary(Tag::rows, short_value(extent.y))
      .binary(Tag::columns, short_value(extent.x))
      .binary(Tag::bits_allocated, short_value(words ? 16 : 8))
      .binary(Tag::bits_stored, short_value(words ? 16 : 8))
      .binary(Tag::high_bit, short_value(words ? 15 : 7))
      .binary(Tag::is_signed, short_value(array.scalar == Scalar::i16))
      .bytes(Tag::pixels, words ? VR::OW : VR::OB, {array.values<char>().data(), array.bytes()});
  if (array.channels == 3) top.binary(Tag::planar, short_value(0));
  for (const Tag tag : {Tag::sop_instance, Tag::study, Tag::series})
    top.text(tag, VR::UI, gdcm::UIDGenerator().Generate());
  add_geometry(top, array);

  std::ostringstream stream;  // GDCM aborts if a write to a file fails.
  gdcm::Writer writer;
  writer.SetStream(stream);
  writer.GetFile().SetDataSet(top.set);
  writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ExplicitVRLittleEndian);
  if (!writer.Write()) fail_writing(path);
  write_bytes(path, stream.view());
}

}  // namespace biokern::io

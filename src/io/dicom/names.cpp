#include "io/dicom/names.hpp"

namespace biokern::io::dicom {
namespace {

struct Family {
  std::string_view root;
  /// Null for an exception to a later entry.
  const char* name;
};

std::optional<std::string_view> look_up(std::string_view uid, std::string_view start,
                                        std::initializer_list<Family> families) {
  if (!uid.starts_with(start)) return std::nullopt;
  for (const auto& [root, name] : families) {
    if (is_within(uid.substr(start.size()), root)) return name ? std::optional<std::string_view>(name) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

bool is_within(std::string_view uid, std::string_view root) {
  return uid.starts_with(root) && (uid.size() == root.size() || uid[root.size()] == '.');
}

std::optional<std::string_view> name_of_other_object(std::string_view uid) {
  if (uid == "1.2.840.10008.1.3.10") return "Media Storage Directory";
  return look_up(uid, kStorageClasses,
                 {{"4.2", "MR Spectroscopy"},
                  {"8", "Standalone Overlay"},
                  {"9", "Waveform"},
                  {"10", "Modality LUT"},
                  {"11", "Presentation State"},
                  {"66.1", "Spatial Registration"},
                  {"66.2", "Spatial Fiducials"},
                  {"66.3", "Deformable Spatial Registration"},
                  {"66.4", "Segmentation"},
                  {"66.5", "Surface Segmentation"},
                  {"66.6", "Tractography Results"},
                  {"66", "Raw Data"},
                  {"67", "Real World Value Mapping"},
                  {"68", "Surface Scan"},
                  {"77.1.5.3", "Stereometric Relationship"},
                  {"78", "Ophthalmic Measurements"},
                  {"79", "Ophthalmic Measurements"},
                  {"80", "Ophthalmic Measurements"},
                  {"88.59", "Key Object Selection"},
                  {"88", "Structured Report"},
                  {"90", "Content Assessment Results"},
                  {"91", "Microscopy Annotations"},
                  {"104", "Encapsulated Document"},
                  {"129", "PET Curve"},
                  {"131", "Structured Display"},
                  {"200", "Procedure Protocol"},
                  {"201", "Inventory"},
                  {"481.1", nullptr},
                  {"481.2", "RT Dose"},
                  {"481.3", "RT Structure Set"},
                  {"481.5", "RT Plan"},
                  {"481.8", "RT Ion Plan"},
                  {"481.23", nullptr},
                  {"481.24", nullptr},
                  {"481", "RT Object"}});
}

std::string_view name_of_compression(std::string_view uid) {
  return look_up(uid, "1.2.840.10008.1.2.4.",
                 {{"92", "multi-component JPEG 2000"},
                  {"93", "multi-component JPEG 2000"},
                  {"94", "JPIP"},
                  {"95", "JPIP"},
                  {"100", "MPEG2"},
                  {"101", "MPEG2"},
                  {"102", "MPEG-4"},
                  {"103", "MPEG-4"},
                  {"104", "MPEG-4"},
                  {"105", "MPEG-4"},
                  {"106", "MPEG-4"},
                  {"107", "HEVC"},
                  {"108", "HEVC"},
                  {"110", "JPEG XL"},
                  {"111", "JPEG XL"},
                  {"112", "JPEG XL"}})
      .value_or(uid);
}

}  // namespace biokern::io::dicom

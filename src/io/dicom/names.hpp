// What the standard's UIDs stand for (PS3.6, annex A), as far as a message needs it.
#pragma once

#include <optional>
#include <string_view>

namespace biokern::io::dicom {

/// The start of nearly every class that a file can have.
inline constexpr std::string_view kStorageClasses = "1.2.840.10008.5.1.4.1.1.";

/// Whether `uid` is `root` or lies below it.
[[nodiscard]] bool is_within(std::string_view uid, std::string_view root);

/// Such as "RT Plan"; empty for a class of images, and for one that is not the standard's.
[[nodiscard]] std::optional<std::string_view> name_of_other_object(std::string_view uid);

/// Such as "MPEG2"; the UID itself if it has no name here.
[[nodiscard]] std::string_view name_of_compression(std::string_view uid);

}  // namespace biokern::io::dicom

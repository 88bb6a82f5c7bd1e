// Reports on scans whose pixels name the patient.
#pragma once

#include <string>

#include "report/picture.hpp"

namespace biokern::report {

/// A picture that says why there is none.
[[nodiscard]] Picture withheld_picture();

/// The page with that picture in place of all its own.
[[nodiscard]] std::string without_pictures(std::string_view html);

}  // namespace biokern::report

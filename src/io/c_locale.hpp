// Numbers in the headers of files have a decimal point, whatever locale the calling program has set.
#pragma once

#include <clocale>

namespace biokern::io {

/// Gives this thread the C locale for its lifetime, for format libraries that use scanf and printf.
class CLocale {
 public:
  CLocale() = default;
  CLocale(const CLocale&) = delete;
  CLocale& operator=(const CLocale&) = delete;
  ~CLocale() { freelocale(uselocale(earlier_)); }

 private:
  locale_t earlier_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
};

}  // namespace biokern::io

// Throwing with a formatted message.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "biokern/core/error.hpp"

namespace biokern {

/// Throws InvalidInput: `refuse("seeds is {} but image is {}", a, b)`.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw InvalidInput(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Throws Error, for a failure that is not the caller's fault.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace biokern

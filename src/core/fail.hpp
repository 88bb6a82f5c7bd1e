// Formatting messages, and throwing them.
#pragma once

#include <fmt/core.h>

#include <type_traits>
#include <utility>

#include "biokern/core/error.hpp"

namespace biokern {

namespace detail {

template <class T>
const T& spelled(const T& argument, std::string Message::* /*spelling*/) {
  return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the caller's expression.
}
inline const std::string& spelled(const Message& argument, std::string Message::* spelling) {
  return argument.*spelling;
}

[[nodiscard]] Message format_message(fmt::string_view pattern, fmt::format_args flags, fmt::format_args keywords);

}  // namespace detail

/// A format string, in which `--name` names an option.
template <class... Arguments>
using Pattern = fmt::format_string<std::conditional_t<std::is_same_v<Arguments, Message>, std::string, Arguments>...>;

/// `say("{} has no spacing; give --spacing", name)`. Only options in the pattern, and in arguments that are messages
/// themselves, are respelled: a user's own text never is.
template <class... Arguments>
[[nodiscard]] Message say(Pattern<Arguments...> pattern, const Arguments&... arguments) {
  return detail::format_message(pattern, fmt::make_format_args(detail::spelled(arguments, &Message::with_flags)...),
                                fmt::make_format_args(detail::spelled(arguments, &Message::with_keywords)...));
}

/// Throws InvalidInput: `refuse("seeds is {} but image is {}", a, b)`.
template <class... Arguments>
[[noreturn]] void refuse(Pattern<Arguments...> pattern, const Arguments&... arguments) {
  throw InvalidInput(say(pattern, arguments...));
}

/// Throws Error, for a failure that is not the caller's fault.
template <class... Arguments>
[[noreturn]] void fail(Pattern<Arguments...> pattern, const Arguments&... arguments) {
  throw Error(say(pattern, arguments...));
}

}  // namespace biokern

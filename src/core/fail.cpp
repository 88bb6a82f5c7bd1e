#include "core/fail.hpp"

#include "biokern/core/options.hpp"

namespace biokern::detail {

Message format_message(fmt::string_view pattern, fmt::format_args flags, fmt::format_args keywords) {
  std::string respelled(pattern.data(), pattern.size());
  for (auto at = respelled.find("--"); at != std::string::npos; at = respelled.find("--", at)) {
    const std::size_t length = respelled.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at) - at;
    respelled.replace(at, length, keyword_of(respelled.substr(at, length).substr(2)));
  }
  return {fmt::vformat(pattern, flags), fmt::vformat(respelled, keywords)};
}

}  // namespace biokern::detail

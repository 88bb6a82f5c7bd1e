// The parsers that we wrote ourselves, as libFuzzer and the corpus test run them.
#pragma once

#include <string_view>

namespace biokern::test {

/// Gives `bytes` to the parser whose corpus folder is named `name`, and uses what it returns as a command would.
/// False if the parser refused them. Anything else that goes wrong throws, or trips a sanitizer.
bool accepts(std::string_view name, std::string_view bytes);

}  // namespace biokern::test

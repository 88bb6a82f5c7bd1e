// `--shard I/N`: one of several processes that share a job.
#pragma once

#include "biokern/core.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::tasks {

struct Shard {
  Index index = 0;
  Index count = 1;
};

[[nodiscard]] inline Option shard_option(Shard& shard, std::string help) {
  return text_option(
      "shard", std::move(help),
      [&shard](std::string_view text) {
        const auto parts = split(text, '/');
        shard = {to_integer(parts.front()).value_or(-1), to_integer(parts.back()).value_or(0)};
        if (parts.size() != 2 || shard.index < 0 || shard.index >= shard.count) {
          refuse("'{}' is not a shard; they count from 0, so write 0/4 to 3/4 for four", text);
        }
      },
      [&shard] { return shard.count == 1 ? "" : fmt::format("{}/{}", shard.index, shard.count); });
}

}  // namespace biokern::tasks

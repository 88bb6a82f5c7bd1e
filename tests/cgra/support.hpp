// Running a graph from its lines.
#pragma once

#include <gmock/gmock.h>

#include "biokern/cgra.hpp"

namespace biokern::cgra {

using testing::ElementsAre;
using testing::HasSubstr;

/// `lines` may start with a header of their own.
inline Graph graph_of(const std::string& lines) {
  return parse_graph(lines.starts_with("biokern") ? lines : "biokern.cgra.graph/2\n" + lines);
}

inline Result run(const std::string& lines, const MemoryImage& memory = MemoryImage(64), const Machine& machine = {},
                  const Options& options = {}) {
  Context context;
  return simulate(context, graph_of(lines), memory, machine, options);
}

inline std::string refusal(const std::string& lines, const Machine& machine = {}, const Options& options = {}) {
  try {
    (void)run(lines, MemoryImage(64), machine, options);
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace biokern::cgra

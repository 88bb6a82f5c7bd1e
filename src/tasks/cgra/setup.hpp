// What the CGRA tasks take: a machine, and a graph with its memory.
#pragma once

#include "biokern/io/cgra.hpp"
#include "io/files.hpp"
#include "tasks/task.hpp"

namespace biokern::tasks {

class Setup {
 public:
  [[nodiscard]] OptionList flags();
  /// Sets `machine`: `base` or the file, then `--set`.
  void read(Run& run);

  cgra::Machine base;
  cgra::Options options;

  cgra::Machine machine;

 private:
  io::Path machine_file_;
  std::vector<std::string> assignments_;
  int max_nesting_ = io::kMaxNesting;
};

struct Program {
  [[nodiscard]] OptionList positionals();
  [[nodiscard]] OptionList flags();
  void read(Run& run, const cgra::Options& options);

  /// The graph comes from this file, or else from the text.
  io::Path graph_file;
  std::string graph_text;
  cgra::Graph graph;
  /// Where there is no such file, give `memory`.
  io::Path memory_file;
  cgra::MemoryImage memory;
};

}  // namespace biokern::tasks

// What the cgra commands share: their flags, and a simulation that fills a result folder.
#pragma once

#include "biokern/cgra.hpp"
#include "cli/run.hpp"

namespace biokern::cli {

struct Setup {
  std::filesystem::path machine_file;
  std::vector<std::string> assignments;
  cgra::Options options;
  int max_nesting = io::kMaxNesting;

  /// The defaults, then the file, then `--set`.
  [[nodiscard]] cgra::Machine machine(Run& run) const;
};

[[nodiscard]] OptionList describe(Setup& setup);
[[nodiscard]] Option trace_option(std::vector<std::string>& traces);

/// Simulates, and writes the summary, the traces and all that `cgra run` needs to repeat it.
[[nodiscard]] cgra::Result simulate(Context& context, Run& run, const cgra::Graph& graph,
                                    const cgra::MemoryImage& memory, const cgra::Machine& machine,
                                    cgra::Options options, const std::vector<std::string>& traces);

/// Adds the report, which shows the summary, and finishes the run.
void finish(Run& run, const cgra::Result& result, const cgra::Machine& machine);

}  // namespace biokern::cli

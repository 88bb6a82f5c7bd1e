// The files of the CGRA simulator; docs/cgra.md gives their formats.
#pragma once

#include <filesystem>
#include <memory>

#include "biokern/cgra.hpp"
#include "biokern/io/nesting.hpp"

namespace biokern::io {

/// These throw InvalidInput that names the file.
[[nodiscard]] cgra::Graph read_graph(const std::filesystem::path& path, const cgra::Options& options = {});
[[nodiscard]] cgra::MemoryImage read_memory(const std::filesystem::path& path, const cgra::Options& options = {});
/// Parameters that the file leaves out keep their defaults.
[[nodiscard]] cgra::Machine read_machine(const std::filesystem::path& path, int max_nesting = kMaxNesting);
void write_machine(const std::filesystem::path& path, cgra::Machine machine);

/// Writes a trace while a simulation runs.
class CgraTrace {
 public:
  enum class Format : std::uint8_t { perfetto, vcd, memory };

  /// `graph` is the placed one.
  CgraTrace(const std::filesystem::path& path, Format format, const cgra::Graph& graph, const cgra::Machine& machine);

  void change(Index cycle, Index node, cgra::State state);
  void access(Index cycle, Index node, Index address, bool hit);
  /// Completes the file.
  void close(Index cycles);

 private:
  void end_span(Index cycle, Index node);

  std::shared_ptr<class OutputFile> file_;
  Format format_;
  std::vector<cgra::Node> nodes_;
  Index clock_mhz_;
  /// Each node's state, and the cycle in which that began.
  std::vector<std::pair<cgra::State, Index>> spans_;
  Index stamped_ = -1;
};

}  // namespace biokern::io

// Node names hold only letters, digits and underscores, so no format needs them quoted.
#include "biokern/io/cgra.hpp"
#include "io/files.hpp"

namespace biokern::io {

CgraTrace::CgraTrace(const Path& path, Format format, const cgra::Graph& graph, const cgra::Machine& machine)
    : file_(std::make_shared<OutputFile>(path)),
      format_(format),
      nodes_(graph.nodes),
      clock_mhz_(machine.array.clock_mhz),
      spans_(nodes_.size(), {cgra::State::idle, 0}) {
  if (format == Format::memory) {
    file_->write("cycle,node,access,byte_address,hit\n");
  } else if (format == Format::vcd) {
    file_->write(
        "$comment 0 firing, 1 starved, 2 blocked, 3 idle $end\n$timescale 1ps $end\n$scope module array $end\n");
    for (std::size_t i = 0; i < nodes_.size(); ++i)
      file_->write(fmt::format("$var wire 2 n{} {} $end\n", i, nodes_[i].name));
    file_->write("$upscope $end\n$enddefinitions $end\n");
  } else {
    file_->write(R"({"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"array"}})");
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      file_->write(",\n");
      file_->write(fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})", i + 1,
                               nodes_[i].name));
    }
  }
}

void CgraTrace::end_span(Index cycle, Index node) {
  const auto [state, start] = spans_[node];
  if (state == cgra::State::idle) return;
  // Whole nanoseconds, the viewer's resolution, keep neighbouring spans from overlapping.
  const auto nanoseconds = [&](Index time) { return time * 1000 / clock_mhz_; };
  file_->write(",\n");
  file_->write(fmt::format(R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{}e-3,"dur":{}e-3}})", node + 1,
                           cgra::kStateNames.at(static_cast<std::size_t>(state)), nanoseconds(start),
                           nanoseconds(cycle) - nanoseconds(start)));
}

void CgraTrace::change(Index cycle, Index node, cgra::State state) {
  if (format_ == Format::perfetto) {
    end_span(cycle, node);
    spans_[node] = {state, cycle};
  } else if (format_ == Format::vcd) {
    if (std::exchange(stamped_, cycle) != cycle) file_->write(fmt::format("#{}\n", cycle * 1'000'000 / clock_mhz_));
    file_->write(fmt::format("b{:02b} n{}\n", static_cast<int>(state), node));
  }
}

void CgraTrace::access(Index cycle, Index node, Index address, bool hit) {
  if (format_ != Format::memory) return;
  const cgra::Node& unit = nodes_[node];
  file_->write(fmt::format("{},{},{},{},{:d}\n", cycle, unit.name,
                           unit.op == cgra::Op::store || unit.op == cgra::Op::scatter ? "store" : "load", 4 * address,
                           hit));
}

void CgraTrace::close(Index cycles) {
  if (format_ == Format::perfetto) {
    for (Index node = 0; node < std::ssize(nodes_); ++node) end_span(cycles, node);
    file_->write("\n]}\n");
  } else if (format_ == Format::vcd) {
    file_->write(fmt::format("#{}\n", cycles * 1'000'000 / clock_mhz_));
  }
  file_->close();
}

}  // namespace biokern::io

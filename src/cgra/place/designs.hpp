// The netlists worth placing, found by running them. The array's size plays no part.
#pragma once

#include "cgra/place/netlist.hpp"

namespace biokern::cgra {

struct Design {
  Netlist netlist;
  /// Of a trial run; infinite if that failed.
  double cycles = 0;

  /// A pass must earn its place.
  [[nodiscard]] double cost() const { return cycles * (1 + 0.002 * netlist.passes()); }
};

class Designer {
 public:
  Designer(Context& context, const Circuit& circuit, const Machine& machine, const Options& options,
           const MemoryImage& memory);

  [[nodiscard]] std::vector<Design> measure(const std::vector<Netlist>& netlists);
  /// Balanced for a range of intervals and fan-outs, and with buffers against stalls of memory. From the fewest
  /// passes to the fewest cycles.
  [[nodiscard]] std::vector<Design> drafts();
  /// Ever faster variants of `start`, a pass at a time.
  [[nodiscard]] std::vector<Design> refine(Design start);

 private:
  Context& context_;
  const Circuit& circuit_;
  const Machine& machine_;
  const Options& options_;
  const MemoryImage& memory_;
  Index trial_cycles_;
  /// Passes are added by choice only up to this many PEs in all.
  int most_pes_;
  /// For each thread.
  std::vector<MemoryImage> copies_;
};

}  // namespace biokern::cgra

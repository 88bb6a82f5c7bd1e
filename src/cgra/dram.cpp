#include "cgra/dram.hpp"

#include <algorithm>

namespace biokern::cgra {
namespace {

/// The first tick of a clock of `to_mhz` that is not before tick `time` of one of `from_mhz`.
Index convert(Index time, Index from_mhz, Index to_mhz) { return (time * to_mhz + from_mhz - 1) / from_mhz; }

}  // namespace

Dram::Dram(const Machine& machine, Traffic& traffic)
    : machine_(machine), traffic_(traffic), banks_(machine.dram.banks), next_refresh_(machine.dram.trefi) {}

void Dram::request(Index line, bool is_write) {
  const Index page = line * machine_.cache.line_bytes / machine_.dram.row_bytes;
  waiting_.push_back({line, page % machine_.dram.banks, page / machine_.dram.banks, is_write});
}

void Dram::refresh() {
  const Machine::Dram& timing = machine_.dram;
  Index start = std::max(next_refresh_, bus_free_);
  for (const Bank& bank : banks_) {
    start = std::max(start, bank.ready);
    if (bank.open_row >= 0)
      start = std::max(start, std::max({next_refresh_, bus_free_, bank.opened + timing.tras}) + timing.trp);
  }
  std::ranges::fill(banks_, Bank{.ready = start + timing.trfc});
  next_refresh_ += timing.trefi;
  ++traffic_.dram_refreshes;
}

std::optional<Dram::Fill> Dram::tick(Index cycle) {
  const Machine::Dram& timing = machine_.dram;
  const Index now = convert(cycle, machine_.array.clock_mhz, timing.clock_mhz);
  while (now >= next_refresh_) refresh();
  const auto can_start = [&](const Request& r) { return banks_[r.bank].ready <= now; };
  auto chosen = std::ranges::find_if(
      waiting_, [&](const Request& r) { return can_start(r) && banks_[r.bank].open_row == r.row; });
  if (chosen == waiting_.end()) chosen = std::ranges::find_if(waiting_, can_start);
  if (chosen == waiting_.end()) return {};
  const Request request = *chosen;
  waiting_.erase(chosen);

  Bank& bank = banks_[request.bank];
  Index command = now;
  if (bank.open_row == request.row) {
    ++traffic_.dram_row_hits;
  } else {
    bank.opened = bank.open_row < 0 ? now : std::max(now, bank.opened + timing.tras) + timing.trp;
    bank.open_row = request.row;
    command = bank.opened + timing.trcd;
  }
  const Index burst = machine_.cache.line_bytes / 16;
  bus_free_ = std::max(command + timing.cl, bus_free_) + burst;
  // The bank takes its next request a burst early, so that rounding to the array's cycles leaves no gap on the bus.
  bank.ready = bus_free_ - burst - timing.cl;
  if (request.is_write) return {};
  return Fill{request.line, convert(bus_free_, timing.clock_mhz, machine_.array.clock_mhz)};
}

}  // namespace biokern::cgra

// One DRAM channel with open pages, which serves row hits first and otherwise the oldest request.
#pragma once

#include "biokern/cgra.hpp"

namespace biokern::cgra {

class Dram {
 public:
  /// A read, with the array's cycle in which its last byte has arrived.
  struct Fill {
    Index line;
    Index cycle;
  };

  Dram(const Machine& machine, Traffic& traffic);

  void request(Index line, bool is_write);
  [[nodiscard]] bool has_requests() const { return !waiting_.empty(); }
  /// Starts at most one request. Cycles in which there is none may be left out.
  [[nodiscard]] std::optional<Fill> tick(Index cycle);

 private:
  struct Request {
    Index line, bank, row;
    bool is_write;
  };
  struct Bank {
    Index open_row = -1;
    /// DRAM clocks.
    Index opened = 0, ready = 0;
  };

  void refresh();

  Machine machine_;
  Traffic& traffic_;
  std::vector<Bank> banks_;
  std::vector<Request> waiting_;
  Index bus_free_ = 0;
  Index next_refresh_;
};

}  // namespace biokern::cgra

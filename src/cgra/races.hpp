// Finds accesses to one address that no chain of tokens orders, even if this run happened to do them in the right
// order.
//
// Each address remembers its last write and the reads since. When another unit comes to it, the earlier access must
// lead to the later: a unit fires in order, so an edge maps a firing of its source to the first firing of its target
// that needs it, and a path of such maps is a proof. The last proof for a pair of units nearly always serves again.
#pragma once

#include "cgra/units.hpp"

namespace biokern::cgra {

class RaceDetector {
 public:
  /// Marks the ports that need watching.
  RaceDetector(Network& network, Index words);

  /// Whether any does. Steers and merges must then keep their choices.
  [[nodiscard]] bool is_needed() const { return !pages_.empty(); }
  /// Notes the access numbered `ordinal` of a watched unit. Returns the unit that it races with, or null.
  [[nodiscard]] const Unit* note(const Unit& unit, Index ordinal, Index address);

 private:
  /// An access; or with `unit` kList, the place in `lists_` of several. There are at most 1,024 ports.
  struct Stamp {
    std::uint64_t unit : 16 = kNone;
    std::uint64_t ordinal : 48 = 0;
  };
  struct History {
    Stamp write, reads;
  };
  struct List {
    Stamp head, rest;
  };
  struct Proof {
    const Unit* earlier;
    std::vector<const Queue*> path;
    /// Set if every map on the path only adds to the firing: their sum.
    std::optional<Index> lag;
  };
  static constexpr std::uint64_t kNone = 0, kList = 1, kFirstUnit = 2;
  static constexpr Index kPageWords = 1024;

  [[nodiscard]] const Unit* unless_ordered(Stamp earlier, const Unit& unit, Index ordinal);
  [[nodiscard]] bool prove(const Unit& earlier, Index first, const Unit& later, Index second);
  [[nodiscard]] std::vector<const Queue*> search(const Unit& earlier, Index first, const Unit& later,
                                                 Index second) const;
  void add_read(Stamp& reads, Stamp read);

  const Network& network_;
  /// The watched units by their stamps' numbers, and those by the units' own.
  std::vector<const Unit*> stamped_;
  std::vector<std::uint16_t> stamps_;
  std::vector<std::vector<History>> pages_;
  std::vector<List> lists_;
  std::vector<std::uint64_t> free_lists_;
  /// For each later unit.
  std::vector<std::vector<Proof>> proofs_;
};

}  // namespace biokern::cgra

// Pairs of related sequences, with the edits that made one from the other.
#pragma once

#include <string>
#include <vector>

#include "biokern/align.hpp"

namespace biokern::simulate {

enum class Alphabet : std::uint8_t { dna, protein };

struct SequenceOptions {
  std::int64_t pairs = 100;
  /// Of each query.
  std::int64_t length = 256;
  Alphabet alphabet = Alphabet::dna;
  /// The chances, for each letter, of another letter and of a gap.
  double substitution_rate = 0.08;
  double gap_rate = 0.02;
  double mean_gap_length = 2.5;
  std::int64_t seed = 1;
};

[[nodiscard]] OptionList describe(SequenceOptions& options);

struct SequencePairs {
  std::vector<std::string> queries;
  std::vector<std::string> targets;
  /// The edits as they happened. The best alignment scores at least as well, but need not be the same.
  std::vector<align::Cigar> truth;
};

/// Random queries, each with a mutated copy as its target. Throws InvalidInput.
[[nodiscard]] SequencePairs sequences(const SequenceOptions& options = {});

}  // namespace biokern::simulate

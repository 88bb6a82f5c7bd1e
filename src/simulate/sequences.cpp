#include "biokern/simulate/sequences.hpp"

#include "core/fail.hpp"
#include "core/random.hpp"

namespace biokern::simulate {
namespace {

using align::Operation;

void add_pair(const SequenceOptions& options, Random& random, SequencePairs& pairs) {
  const std::string_view letters = options.alphabet == Alphabet::dna ? "ACGT" : "ACDEFGHIKLMNPQRSTVWY";
  const Index kinds = std::ssize(letters);
  std::string& query = pairs.queries.emplace_back();
  std::string& target = pairs.targets.emplace_back();
  align::Cigar& truth = pairs.truth.emplace_back();
  const auto apply = [&](Operation operation) {
    const Index letter = random.below(kinds);
    const Index offset = operation == Operation::different ? 1 + random.below(kinds - 1) : 0;
    if (operation != Operation::deletion) query += letters[letter];
    if (operation != Operation::insertion) target += letters[(letter + offset) % kinds];
    if (truth.empty() || truth.back().operation() != operation) truth.push_back(align::Run::of(operation, 0));
    truth.back() = align::Run::of(operation, truth.back().length() + 1);
  };
  while (std::ssize(query) < options.length) {
    if (random.uniform() < options.gap_rate) {
      const Operation gap = random.below(2) == 0 ? Operation::insertion : Operation::deletion;
      do {
        apply(gap);
      } while (std::ssize(query) < options.length && random.uniform() * options.mean_gap_length >= 1);
    }
    if (std::ssize(query) == options.length) break;
    apply(random.uniform() < options.substitution_rate ? Operation::different : Operation::equal);
  }
}

}  // namespace

OptionList describe(SequenceOptions& options) {
  return {option("pairs", options.pairs, "Number of pairs", between(1, 1e7)),
          option("length", options.length, "Letters in each query", between(1, 1e8)),
          choice("alphabet", options.alphabet, {"dna", "protein"}, "The letters to draw from"),
          option("substitution-rate", options.substitution_rate, "Chance that a letter is replaced", between(0, 1)),
          option("gap-rate", options.gap_rate, "Chance of a gap before a letter", between(0, 0.5)),
          option("mean-gap-length", options.mean_gap_length, "Mean letters in a gap", between(1, 1e4)),
          option("seed", options.seed, "Seed of the random numbers", at_least(0))};
}

SequencePairs sequences(const SequenceOptions& options) {
  SequenceOptions checked = options;
  validate(describe(checked));
  const double letters =
      static_cast<double>(options.pairs * options.length) * (1 + options.gap_rate * options.mean_gap_length);
  if (letters > 2e9) refuse("that would be {:.0f} letters; ask for fewer or shorter pairs, up to 2e9 letters", letters);
  Random random(options.seed);
  SequencePairs pairs;
  for (Index i = 0; i < options.pairs; ++i) add_pair(options, random, pairs);
  return pairs;
}

}  // namespace biokern::simulate

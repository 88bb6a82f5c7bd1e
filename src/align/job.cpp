#include "align/job.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "align/cpu/encode.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace biokern::align {
namespace {

/// A run of a CIGAR has 28 bits for its length.
constexpr Index kLongestSequence = (Index{1} << 28) - 1;

[[noreturn]] void refuse_letter(std::string_view text, Codes codes, const Scheme& scheme, bool is_query, Index index) {
  const Index position = std::ranges::find(codes, kNoCode) - codes.begin();
  const auto letter = static_cast<unsigned char>(text[position]);
  const bool is_letter = letter == '*' || (letter < 128 && std::isalpha(letter) != 0);
  const std::string shown = letter >= ' ' && letter < 127 ? fmt::format("'{}'", static_cast<char>(letter))
                                                          : fmt::format("the byte 0x{:02X}", letter);
  throw UnknownLetter(is_query, index,
                      fmt::format("has {} at position {} (counting from 1), but {}", shown, position + 1,
                                  is_letter ? scheme.alphabet_advice
                                            : "sequences may hold only letters and *; remove gap signs and digits"));
}

void answer_without_letters(Job& job, Pair pair) {
  const Scheme& scheme = job.scheme;
  const int rows = job.rows(pair);
  const int columns = job.columns(pair);
  // The one gap is at both ends, and takes the lower price.
  job.set_score(pair, -std::min(scheme.query_start(rows), scheme.query_end(rows)) -
                          std::min(scheme.target_start(columns), scheme.target_end(columns)));
  if (job.traces() && rows + columns > 0) {
    job.result.cigars[pair.index] = {Run::of(rows > 0 ? Operation::insertion : Operation::deletion, rows + columns)};
  }
}

}  // namespace

UnknownLetter::UnknownLetter(bool is_query, Index sequence, std::string detail)
    : InvalidInput(fmt::format("{} {} {}", is_query ? "query" : "target", sequence, detail)),
      in_query(is_query),
      index(sequence),
      fault(std::move(detail)) {}

Encoded encode(Context& context, Sequences sequences, const Scheme& scheme, bool are_queries, Memory memory) {
  Encoded encoded{.memory = memory,
                  .bytes = Encoded::kMargin,
                  .starts = {context, sequences.size()},
                  .lengths = {context, sequences.size()}};
  for (std::size_t i = 0; i < sequences.size(); ++i) {
    const Index length = std::ssize(sequences[i]);
    if (length > kLongestSequence) refuse("a sequence has {} letters; the limit is {}", length, kLongestSequence);
    encoded.starts[i] = encoded.bytes;
    encoded.lengths[i] = static_cast<int>(length);
    encoded.bytes += round_up(length, Encoded::kAlignment);
  }
  encoded.bytes += Encoded::kMargin;
  encoded.storage = context.allocate(encoded.bytes, memory);
  auto* const codes = reinterpret_cast<Code*>(encoded.storage.get());
  std::fill_n(codes, Encoded::kMargin, 0);
  std::fill_n(codes + encoded.bytes - Encoded::kMargin, Encoded::kMargin, 0);

  std::vector<Code> largest(sequences.size());
  const Index grain = 1 + (Index{1} << 18) * encoded.size() / encoded.bytes;
  parallel_for(context, encoded.size(), grain, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      largest[i] = cpu::encode_letters(sequences[i], scheme.codes.data(), codes + encoded.starts[i]);
    }
  });
  for (Index i = 0; i < encoded.size(); ++i) {
    if (largest[i] == kNoCode) refuse_letter(sequences[i], encoded[i], scheme, are_queries, i);
    encoded.letters = std::max(encoded.letters, largest[i] + 1);
  }
  return encoded;
}

Job::Job(Context& context, Sequences query_text, Sequences target_text, const Options& options, Memory memory)
    : result{.settings = resolve(options, query_text, target_text)}, scheme(make_scheme(result.settings)) {
  if (options.paired && query_text.size() != target_text.size()) {
    refuse("paired needs as many queries as targets, but there are {} and {}", query_text.size(), target_text.size());
  }
  const std::size_t count = options.paired ? query_text.size() : query_text.size() * target_text.size();
  if (count > INT32_MAX) refuse("{} pairs are too many for one call; pass the queries in parts", count);
  queries = encode(context, query_text, scheme, true, memory);
  targets = encode(context, target_text, scheme, false, memory);
  shifted = shift(scheme, std::max(queries.letters, targets.letters));

  result.scores.resize(count);
  if (traces()) result.cigars.resize(count);
  pending = {context, count};
  parallel_for(context, static_cast<Index>(count), 1 << 15,
               [&, width = static_cast<std::uint32_t>(targets.size())](Range part) {
                 for (auto i = static_cast<std::uint32_t>(part.begin); i < part.end; ++i) {
                   pending[i] = options.paired ? Pair{i, i, i} : Pair{i, i / width, i % width};
                 }
               });
  const auto total = [](const Encoded& side) {
    return static_cast<double>(std::accumulate(side.lengths.begin(), side.lengths.end(), Index{0}));
  };
  pending_cells = options.paired ? std::transform_reduce(pending.begin(), pending.end(), 0.0, std::plus(),
                                                         [&](Pair pair) { return static_cast<double>(cells(pair)); })
                                 : total(queries) * total(targets);
  if (std::ranges::count(queries.lengths, 0) + std::ranges::count(targets.lengths, 0) == 0) return;
  settle([&](Pair pair) {
    if (cells(pair) == 0) answer_without_letters(*this, pair);
    return cells(pair) == 0;
  });
}

void Job::settle(FunctionRef<bool(Pair)> is_answered) {
  std::size_t kept = 0;
  pending_cells = 0;
  for (const Pair pair : pending) {
    if (is_answered(pair)) continue;
    pending[kept++] = pair;
    pending_cells += static_cast<double>(cells(pair));
  }
  pending.shrink(kept);
}

}  // namespace biokern::align

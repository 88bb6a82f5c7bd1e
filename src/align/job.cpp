#include "align/job.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "align/cpu/encode.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace biokern::align {
namespace {

/// A run of a CIGAR has 28 bits for its length.
constexpr Index kLongestSequence = (Index{1} << 28) - 1;
constexpr Index kPairGrain = 1 << 13;

/// Neighbouring sequences that one thread encodes.
struct Chunk {
  Index letters = 0;
  Index bytes = 0;
  Index longest = 0;
  bool has_empty = false;
  Index start = 0;
  /// The largest code, up to the last sequence encoded: the first that has a letter without one, if any.
  Code largest = 0;
  Index last = 0;

  void count(Index length) {
    letters += length;
    bytes += round_up(length, Encoded::kAlignment);
    longest = std::max(longest, length);
    has_empty |= length == 0;
  }
};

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
  const Run gap = Run::of(rows > 0 ? Operation::insertion : Operation::deletion, rows + columns);
  if (job.cigars) job.cigars->copy(pair.index, {&gap, rows + columns > 0 ? 1U : 0U});
}

}  // namespace

UnknownLetter::UnknownLetter(bool is_query, Index sequence, std::string detail)
    : InvalidInput(fmt::format("{} {} {}", is_query ? "query" : "target", sequence, detail)),
      in_query(is_query),
      index(sequence),
      fault(std::move(detail)) {}

std::size_t count_pairs(Sequences queries, Sequences targets, bool paired) {
  if (paired && queries.size() != targets.size()) {
    refuse("paired needs as many queries as targets, but there are {} and {}", queries.size(), targets.size());
  }
  const std::size_t count = paired ? queries.size() : queries.size() * targets.size();
  if (count > INT32_MAX) refuse("{} pairs are too many for one call; pass the queries in parts", count);
  return count;
}

Encoded encode(Context& context, Sequences sequences, const Scheme& scheme, bool are_queries, Memory memory) {
  Encoded encoded{.memory = memory,
                  .bytes = Encoded::kMargin,
                  .starts = {context, sequences.size(), memory},
                  .lengths = {context, sequences.size(), memory},
                  .largest = {context, sequences.size()}};
  // With millions of short sequences, any serial pass over them would take as long as the encoding.
  const Index size = encoded.size();
  std::vector<Chunk> chunks(std::min<Index>(size, Index{16} * context.threads()));
  const Index count = std::ssize(chunks);
  const auto for_chunks = [&](Index grain, FunctionRef<Chunk(Chunk, Range)> visit) {
    parallel_for(context, count, grain, [&](Range part) {
      for (Index k = part.begin; k < part.end; ++k) {
        chunks[k] = visit(chunks[k], {size * k / count, size * (k + 1) / count});
      }
    });
  };
  for_chunks(1 + (count << 13) / std::max<Index>(size, 1), [&](Chunk chunk, Range part) {
    for (const std::string_view sequence : sequences.subspan(part.begin, part.size())) {
      chunk.count(std::ssize(sequence));
    }
    return chunk;
  });
  for (Chunk& chunk : chunks) {
    if (chunk.longest > kLongestSequence) {
      refuse("a sequence has {} letters; the limit is {}", chunk.longest, kLongestSequence);
    }
    chunk.start = std::exchange(encoded.bytes, encoded.bytes + chunk.bytes);
    encoded.total += chunk.letters;
    encoded.longest = std::max(encoded.longest, chunk.longest);
    encoded.has_empty |= chunk.has_empty;
  }
  encoded.bytes += Encoded::kMargin;
  encoded.storage = {context, static_cast<std::size_t>(encoded.bytes), memory};
  std::ranges::fill(encoded.storage.first(Encoded::kMargin), 0);
  std::ranges::fill(encoded.storage.last(Encoded::kMargin), 0);

  for_chunks(1 + (count << 18) / encoded.bytes, [&](Chunk chunk, Range part) {
    for (Index i = part.begin; i < part.end && chunk.largest != kNoCode; ++i) {
      cpu::prefetch_letters(sequences, i);
      encoded.starts[i] = chunk.start;
      encoded.lengths[i] = static_cast<int>(sequences[i].size());
      encoded.largest[i] = cpu::encode_letters(sequences[i], scheme.codes.data(), encoded.storage.data() + chunk.start);
      chunk.largest = std::max(chunk.largest, encoded.largest[i]);
      chunk.start += round_up(std::ssize(sequences[i]), Encoded::kAlignment);
      chunk.last = i;
    }
    return chunk;
  });
  for (const Chunk& chunk : chunks) {
    if (chunk.largest == kNoCode) {
      refuse_letter(sequences[chunk.last], encoded[chunk.last], scheme, are_queries, chunk.last);
    }
    encoded.letters = std::max(encoded.letters, chunk.largest + 1);
  }
  return encoded;
}

Job::Job(Context& context, Sequences query_letters, Sequences target_letters, const Options& options, Memory memory)
    : query_text(query_letters),
      target_text(target_letters),
      result{.settings = resolve(options, query_text, target_text)},
      scheme(make_scheme(result.settings)),
      queries(encode(context, query_text, scheme, true, memory)),
      targets(encode(context, target_text, scheme, false, memory)),
      shifted(shift(scheme, std::max(queries.letters, targets.letters))) {}

void Job::pose_all(Context& context) {
  const std::size_t count = count_pairs(query_text, target_text, result.settings.paired);
  if (result.settings.paired) {
    const Pooled<Pair> pairs(context, count, queries.memory);
    parallel_for(context, std::ssize(pairs), kPairGrain, [&](Range part) {
      for (auto i = static_cast<std::uint32_t>(part.begin); i < part.end; ++i) pairs[i] = {i, i, i};
    });
    return pose(context, pairs);
  }
  is_grid = is_unlisted = true;
  pending = {};
  floors.clear();
  pending_cells = static_cast<double>(queries.total) * static_cast<double>(targets.total);
  if (!result.settings.score_only || count == 0) list(context);
}

void Job::pose(Context& context, Pooled<Pair> pairs) {
  is_grid = is_unlisted = false;
  pending = std::move(pairs);
  floors.clear();
  std::atomic<double> total = 0;
  parallel_for(context, std::ssize(pending), kPairGrain, [&](Range part) {
    double sum = 0;
    for (const Pair pair : pending.subspan(part.begin, part.size())) sum += static_cast<double>(cells(pair));
    total += sum;
  });
  pending_cells = total;
  prepare(context);
}

void Job::list(Context& context) {
  if (!std::exchange(is_unlisted, false)) return;
  pending = {context, static_cast<std::size_t>(queries.size() * targets.size()), queries.memory};
  parallel_for(context, std::ssize(pending), kPairGrain, [&](Range part) {
    const auto width = static_cast<std::uint32_t>(targets.size());
    for (auto i = static_cast<std::uint32_t>(part.begin); i < part.end; ++i) pending[i] = {i, i / width, i % width};
  });
  prepare(context);
}

void Job::prepare(Context& context) {
  result.scores.resize(pending.size());
  if (locates()) ends.assign(pending.size(), 0);
  if (!result.settings.score_only) {
    cigars = std::make_shared<CigarStore>(context, pending.size());
    result.cigars = {cigars->views(), cigars};
  }
  if (!queries.has_empty && !targets.has_empty) return;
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
  is_grid &= kept == pending.size();
  pending.shrink(kept);
}

}  // namespace biokern::align

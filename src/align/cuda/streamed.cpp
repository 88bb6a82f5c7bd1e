// Many short pairs of nucleotides take the host longer to read than the GPU to score. So the threads never wait for
// each other: each packs and sorts a chunk of pairs at a time, and the one that completes a round of chunks sends it
// off.
#include <atomic>
#include <bit>
#include <mutex>
#include <numeric>

#include "align/backends.hpp"
#include "align/cpu/encode.hpp"
#include "align/cuda/plan.hpp"
#include "core/cuda/buffer.hpp"
#include "core/parallel.hpp"

namespace biokern::align::gpu {
namespace {

constexpr Index kChunk = 2048;
constexpr Index kTicketPairs = 2 * Index{kMostGroups};
constexpr Index kChunksInRound = 32;
/// Codes that fit half a byte.
constexpr int kNibbleCodes = 16;

/// An array that the host fills and the GPU reads.
template <class T>
struct Mirrored {
  Mirrored(cuda::Gpu& gpu, Index size) : host(gpu.context(), size, Memory::pinned), device(gpu, size) {}

  void send(cuda::Gpu& gpu, Index begin, Index end) const {
    gpu.upload(device.data() + begin, &host[begin], {(end - begin) * sizeof(T)}, Memory::pinned, gpu.copy_stream());
  }

  Pooled<T> host;
  cuda::Buffer<T> device;
};

Index room_for(std::string_view letters) { return round_up(std::ssize(letters), Encoded::kAlignment); }

/// Query i and target i are the sequences 2i and 2i + 1 of one block.
class Stream {
 public:
  Stream(cuda::Gpu& gpu, Sequences queries, Sequences targets, const Scheme& scheme, int longest)
      : gpu_(gpu),
        queries_(queries),
        targets_(targets),
        scheme_(scheme),
        longest_(longest),
        count_(std::ssize(queries)),
        chunks_(divide_up(count_, kChunk)),
        offsets_(chunk_offsets()),
        rounds_(divide_up(chunks_, kChunksInRound)),
        packed_(gpu, offsets_.back() / 2 + 1),
        codes_(gpu, offsets_.back() + Encoded::kAlignment),
        starts_(gpu, 2 * count_),
        lengths_(gpu, 2 * count_),
        pairs_(gpu, count_),
        tickets_(gpu, chunks_ * kChunk / kTicketPairs),
        finishes_(gpu, count_),
        counter_(gpu, 1),
        taken_(chunks_) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  /// After a failure, copies may still be on their way.
  ~Stream() { cudaStreamSynchronize(gpu_.stream()); }

  /// Returns the pairs that it left out.
  std::vector<std::uint32_t> run(std::vector<double>& scores) {
    finishes_.device.fill_bytes(0);
    gpu_.wait(gpu_.copy_stream(), gpu_.stream());
    parallel_tasks(gpu_.context(), 1 + chunks_, [&](Index task, int /*worker*/) {
      if (task == 0) return scores.resize(count_);
      const Index chunk = task - 1;
      prepare(chunk);
      const Index first = chunk - chunk % kChunksInRound;
      const Index end = std::min(first + kChunksInRound, chunks_);
      if (++rounds_[chunk / kChunksInRound].ready == end - first) send({first, end});
    });
    gpu_.synchronize();
    const auto scale = static_cast<double>(scheme_.scale);
    const Score extend = scheme_.local ? 0 : scheme_.gap.extend;
    parallel_tasks(gpu_.context(), chunks_, [&](Index chunk, int /*worker*/) {
      for (Index i = chunk * kChunk; i < chunk * kChunk + taken_[chunk]; ++i) {
        const Pair pair = pairs_.host[i];
        const Score shift = (lengths_.host[pair.query] + lengths_.host[pair.target]) * extend;
        scores[pair.index] = static_cast<double>(finishes_.host[i].value() - shift) / scale;
      }
    });
    std::vector<std::uint32_t> rest;
    for (Index chunk = 0; chunk < chunks_; ++chunk) {
      for (Index i = chunk * kChunk + taken_[chunk]; i < pairs_of(chunk).end; ++i) rest.push_back(pairs_.host[i].index);
    }
    std::ranges::sort(rest);
    return rest;
  }

 private:
  struct Round {
    std::atomic<Index> ready = 0;
    /// Of the pairs that were taken.
    std::atomic<unsigned> codes_seen = 0;
  };

  [[nodiscard]] Range pairs_of(Index chunk) const { return {chunk * kChunk, std::min((chunk + 1) * kChunk, count_)}; }
  [[nodiscard]] bool fits(Index i) const {
    return std::min(queries_[i].size(), targets_[i].size()) > 0 &&
           std::max(std::ssize(queries_[i]), std::ssize(targets_[i])) <= longest_;
  }

  /// Where the codes of each chunk begin, and the end of the last.
  [[nodiscard]] std::vector<Index> chunk_offsets() const {
    std::vector<Index> offsets(chunks_ + 1);
    parallel_tasks(gpu_.context(), chunks_, [&](Index chunk, int /*worker*/) {
      Index bytes = 0;
      for (Index i = pairs_of(chunk).begin, end = pairs_of(chunk).end; i < end; ++i)
        bytes += fits(i) ? room_for(queries_[i]) + room_for(targets_[i]) : 0;
      offsets[chunk + 1] = bytes;
    });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    return offsets;
  }

  /// The pairs that it takes come first, by height and then width.
  void prepare(Index chunk) {
    const Range own = pairs_of(chunk);
    const std::span<Pair> pairs = pairs_.host.subspan(own.begin, own.size());
    Index start = offsets_[chunk];
    const auto pack = [&](std::uint32_t sequence, std::string_view letters) {
      starts_.host[sequence] = start;
      lengths_.host[sequence] = static_cast<int>(letters.size());
      return cpu::pack_letters(letters, scheme_.codes.data(),
                               &packed_.host[std::exchange(start, start + room_for(letters)) / 2]);
    };
    Index taken = 0;
    unsigned codes_seen = 0;
    for (auto i = static_cast<std::uint32_t>(own.begin); i < own.end; ++i) {
      cpu::prefetch_letters(queries_, i);
      cpu::prefetch_letters(targets_, i);
      const Pair pair{i, 2 * i, 2 * i + 1};
      Code largest = kNoCode;
      if (fits(i)) {
        largest = pack(pair.query, queries_[i]);
        largest = std::max(largest, pack(pair.target, targets_[i]));
      }
      if (largest >= kNibbleCodes) {
        pairs[pairs.size() - 1 - (i - own.begin - taken)] = pair;
        continue;
      }
      pairs[taken++] = pair;
      codes_seen |= 1U << largest;
    }
    taken_[chunk] = taken;
    rounds_[chunk / kChunksInRound].codes_seen |= codes_seen;

    const int* const lengths = lengths_.host.data();
    const auto size_of = [lengths](Pair pair) {
      return (lengths[pair.query] - 1) / (kRowsPerThread << kLeastGroupShift) << 16 | lengths[pair.target];
    };
    if (!std::ranges::is_sorted(pairs.first(taken), std::greater(), size_of))
      std::ranges::sort(pairs.first(taken), std::greater(), size_of);
    for (Index first = 0; first < kChunk; first += kTicketPairs) {
      Ticket ticket{.first = static_cast<std::uint32_t>(own.begin + first), .group_shift = kLeastGroupShift};
      for (; ticket.count < std::min(kTicketPairs, taken - first); ++ticket.count) {
        ticket.rows = std::max(ticket.rows, lengths[pairs[first + ticket.count].query]);
        ticket.columns = std::max(ticket.columns, lengths[pairs[first + ticket.count].target]);
      }
      tickets_.host[(own.begin + first) / kTicketPairs] = ticket;
    }
  }

  void send(Range chunks) {
    const Range own{pairs_of(chunks.begin).begin, pairs_of(chunks.end - 1).end};
    const Range tickets{chunks.begin * kChunk / kTicketPairs, chunks.end * kChunk / kTicketPairs};
    const Range bytes{offsets_[chunks.begin], offsets_[chunks.end]};
    const int letters = std::bit_width(rounds_[chunks.begin / kChunksInRound].codes_seen.load() | 2U);
    Index edge_stride = 0;
    for (const Ticket& ticket : tickets_.host.subspan(tickets.begin, tickets.size()))
      edge_stride = std::max(edge_stride, round_up<Index>(ticket.edges(true), 16));

    const std::scoped_lock lock(mutex_);
    gpu_.activate(gpu_.context());
    packed_.send(gpu_, bytes.begin / 2, bytes.end / 2);
    starts_.send(gpu_, 2 * own.begin, 2 * own.end);
    lengths_.send(gpu_, 2 * own.begin, 2 * own.end);
    pairs_.send(gpu_, own.begin, own.end);
    tickets_.send(gpu_, tickets.begin, tickets.end);
    gpu_.wait(gpu_.stream(), gpu_.copy_stream());
    unpack(gpu_, packed_.device.data() + bytes.begin / 2, codes_.data() + bytes.begin, bytes.size());
    counter_.fill_bytes(0);
    const auto count = static_cast<unsigned>(tickets.size());
    const cuda::Buffer<std::uint64_t> edges(gpu_, edge_stride * batch_blocks(gpu_, count) * kWarpsPerBlock);
    const DeviceSequences sequences{codes_.data(), starts_.device.data(), lengths_.device.data()};
    const Problem problem{sequences, sequences, pairs_.device.data(), finishes_.device.data(), counter_.data()};
    fill_batch(gpu_, shift(scheme_, letters).value(),
               {problem, tickets_.device.data() + tickets.begin, count, edges.data(), edge_stride}, true);
    cuda::check(cudaMemcpyAsync(&finishes_.host[own.begin], finishes_.device.data() + own.begin,
                                own.size() * sizeof(FinishKey), cudaMemcpyDeviceToHost, gpu_.stream()));
  }

  cuda::Gpu& gpu_;
  Sequences queries_;
  Sequences targets_;
  const Scheme& scheme_;
  int longest_;
  Index count_;
  Index chunks_;
  std::vector<Index> offsets_;
  std::vector<Round> rounds_;
  Mirrored<Code> packed_;
  cuda::Buffer<Code> codes_;
  Mirrored<Index> starts_;
  Mirrored<int> lengths_;
  Mirrored<Pair> pairs_;
  Mirrored<Ticket> tickets_;
  Mirrored<FinishKey> finishes_;
  cuda::Buffer<unsigned> counter_;
  /// For each chunk, how many of its pairs.
  std::vector<Index> taken_;
  std::mutex mutex_;
};

}  // namespace

std::vector<std::uint32_t> score_streamed(cuda::Gpu& gpu, Sequences queries, Sequences targets, Result& result) {
  // Beyond this, a few long pairs would hold up their round.
  constexpr int kLongest = 1024;
  const Scheme scheme = make_scheme(result.settings);
  const std::optional<Shifted> scoring = shift(scheme, kNibbleCodes);
  int longest = scoring && can_pack(gpu, *scoring, 2) ? kLongest : 0;
  while (longest > 0 && !fits_halves(*scoring, longest, longest)) longest /= 2;
  if (longest > 0) return Stream(gpu, queries, targets, scheme, longest).run(result.scores);
  result.scores.resize(queries.size());
  std::vector<std::uint32_t> all(queries.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace biokern::align::gpu

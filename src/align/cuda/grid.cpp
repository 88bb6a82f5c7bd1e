#include "align/cuda/grid.hpp"

#include <numeric>

#include "align/cuda/resident.hpp"
#include "align/sort.hpp"

namespace biokern::align::gpu {
namespace {

Pooled<std::uint32_t> longest_first(Context& context, const Encoded& sequences) {
  Pooled<std::uint32_t> order(context, sequences.size());
  std::iota(order.begin(), order.end(), 0);
  sort_descending(context, order, [&](std::uint32_t i) { return static_cast<std::uint32_t>(sequences.lengths[i]); });
  return order;
}

}  // namespace

bool ScoreGrid::suits(const cuda::Gpu& gpu, const Job& job) {
  constexpr Index kFewestTargets = 64;
  return job.is_unlisted && !job.queries.has_empty && !job.targets.has_empty && job.targets.size() >= kFewestTargets &&
         can_pack(gpu, *job.shifted, 1);
}

ScoreGrid::ScoreGrid(cuda::Gpu& gpu, Job& job)
    : gpu_(gpu),
      job_(job),
      sequences_(gpu, job),
      query_order_(longest_first(gpu.context(), job.queries)),
      target_order_(longest_first(gpu.context(), job.targets)),
      host_tickets_(gpu.context(), job.targets.size(), Memory::pinned),
      finishes_(gpu, job.queries.size() * job.targets.size()),
      counter_(gpu, 1) {
  const Classifier classify(gpu, job, 1);
  std::size_t count = 0;
  for (std::size_t first = 0; first < target_order_.size();) {
    const int columns = job.targets.lengths[target_order_[first]];
    const Class kind = classify(static_cast<int>(job.queries.longest), columns);
    if (count == 0 && (kind.wide || kind.pipelined)) {
      outliers_ = ++first;
      continue;
    }
    const int shift = kind.group_shift;
    const std::size_t taken = std::min<std::size_t>(64 >> shift, target_order_.size() - first);
    host_tickets_[count] = {.first = static_cast<std::uint32_t>(first),
                            .count = static_cast<std::uint16_t>(taken),
                            .group_shift = static_cast<std::uint16_t>(shift),
                            .columns = columns};
    edge_stride_ = std::max(edge_stride_, round_up<Index>(host_tickets_[count++].edges(true), 16));
    first += taken;
  }
  host_tickets_.shrink(count);
  queries_ = upload(gpu, query_order_, Memory::host);
  targets_ = upload(gpu, target_order_, Memory::host);
  tickets_ = upload(gpu, host_tickets_, Memory::pinned);
}

Problem ScoreGrid::problem() const {
  counter_.fill_bytes(0);
  return {sequences_.queries.view(), sequences_.targets.view(), nullptr, finishes_.data(), counter_.data()};
}

std::uint32_t ScoreGrid::index_of_outlier(std::size_t i) const {
  return static_cast<std::uint32_t>(i / outliers_ * target_order_.size() + target_order_[i % outliers_]);
}

void ScoreGrid::launch() {
  finishes_.fill_bytes(0);
  const auto count = static_cast<unsigned>(tickets_.size() * queries_.size());
  const cuda::Buffer<std::uint64_t> edges(gpu_, edge_stride_ * batch_blocks(gpu_, count) * kWarpsPerBlock);
  const Crossing crossing{queries_.data(), targets_.data(), static_cast<unsigned>(queries_.size()),
                          static_cast<unsigned>(targets_.size())};
  fill_batch(gpu_, *job_.shifted, {problem(), tickets_.data(), count, edges.data(), edge_stride_, nullptr, crossing},
             true);
  if (outliers_ == 0) return;
  const Pooled<Pair> pairs(gpu_.context(), outliers_ * query_order_.size(), job_.queries.memory);
  for (std::uint32_t i = 0; i < pairs.size(); ++i)
    pairs[i] = {i, static_cast<std::uint32_t>(i / outliers_), target_order_[i % outliers_]};
  rest_.emplace(job_).pose(gpu_.context(), pairs);
  align_listed(gpu_, *rest_, sequences_);
}

void ScoreGrid::deliver() {
  const auto finishes = fetch(gpu_, finishes_.data(), finishes_.size());
  job_.result.scores.resize(finishes.size());
  gpu_.synchronize();
  parallel_for(gpu_.context(), std::ssize(finishes), 1 << 14, [&](Range part) {
    const auto width = static_cast<std::uint32_t>(target_order_.size());
    for (auto i = static_cast<std::uint32_t>(part.begin); i < part.end; ++i)
      set_finish(job_, {i, i / width, i % width}, finishes[i]);
  });
  for (std::size_t i = 0; rest_ && i < rest_->result.scores.size(); ++i)
    job_.result.scores[index_of_outlier(i)] = rest_->result.scores[i];
}

std::vector<Scored> ScoreGrid::shortlist(Index keep, Score least) {
  const cuda::Buffer<Leader> leaders(gpu_, finishes_.size());
  const Choice choice{static_cast<unsigned>(query_order_.size()), static_cast<unsigned>(target_order_.size()),
                      static_cast<unsigned>(std::min(keep, std::ssize(target_order_))),
                      static_cast<int>(std::clamp<Score>(least, INT32_MIN + 1, INT32_MAX)),
                      job_.scheme.local ? 0 : job_.shifted->extend};
  choose_leaders(gpu_, problem(), choice, leaders.data());
  std::vector<Scored> found;
  for (const Leader leader : leaders.to_vector(counter_.to_vector()[0])) found.push_back({leader.index, leader.score});
  for (std::size_t i = 0; rest_ && i < rest_->result.scores.size(); ++i) {
    if (rest_->whole_score(i) >= least) found.push_back({index_of_outlier(i), rest_->whole_score(i)});
  }
  std::ranges::sort(found, {}, &Scored::index);
  return found;
}

}  // namespace biokern::align::gpu

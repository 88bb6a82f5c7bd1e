#include "cgra/races.hpp"

#include <deque>

namespace biokern::cgra {
namespace {

Range addresses_of(const Node& node, Index words) {
  if (is_indexed(node.op) && node.size == 0) return {0, words};
  Range reach = reach_of(node);
  if (is_indexed(node.op)) reach.end += node.size - 1;
  return reach;
}

/// The first firing of the queue's target that needs this firing of its source; kNever if that has yet to happen.
Index follow(const Queue& queue, Index firing) {
  const Unit& source = *queue.source;
  const Unit& target = *queue.target;
  if (firing >= source.fired) return kNever;
  Index token = firing;
  if (source.op == Op::steer) {
    token = source.choices.trues_before(firing);
  } else if (source.port && source.port->period > 1) {
    token = reads(source.op) ? firing * source.port->period : firing / source.port->period;
  }
  const Operand& operand = target.node->operands[queue.operand];
  token += std::ssize(operand.initial);
  if (target.op == Op::merge && queue.operand > 0) return target.choices.find(queue.operand == 1, token);
  if (!target.port || !is_after(target.op, queue.operand)) return token;
  Index granted = 0;
  if (__builtin_mul_overflow(operand.every > 1 ? token / operand.every : token, operand.grants, &granted))
    return kNever;
  return granted < target.fired ? operand.ahead + granted : kNever;
}

std::optional<Index> lag_of(const std::vector<const Queue*>& path) {
  if (path.empty()) return {};
  Index lag = 0;
  for (const Queue* queue : path) {
    const Unit& source = *queue->source;
    const Operand& operand = queue->target->node->operands[queue->operand];
    if (source.op == Op::steer || queue->target->op == Op::merge || (source.port && source.port->period > 1) ||
        operand.every > 1 || operand.grants > 1)
      return {};
    lag += std::ssize(operand.initial) + (is_after(queue->target->op, queue->operand) ? operand.ahead : 0);
  }
  return lag;
}

}  // namespace

RaceDetector::RaceDetector(Network& network, Index words)
    : network_(network), stamped_(kFirstUnit), stamps_(network.units.size()), proofs_(network.units.size()) {
  std::vector<std::pair<Unit*, Range>> ports;
  for (Unit& unit : network.units) {
    if (unit.port) ports.emplace_back(&unit, addresses_of(*unit.node, words));
  }
  for (const auto& [unit, own] : ports) {
    for (const auto& [other, theirs] : ports) {
      unit->port->is_watched |=
          other != unit && (writes(unit->op) || writes(other->op)) && own.begin < theirs.end && theirs.begin < own.end;
    }
    if (!unit->port->is_watched) continue;
    stamps_[unit->number] = static_cast<std::uint16_t>(stamped_.size());
    stamped_.push_back(unit);
  }
  if (stamped_.size() > kFirstUnit) pages_.resize(words / kPageWords + 1);
}

[[gnu::always_inline]] inline const Unit* RaceDetector::unless_ordered(Stamp earlier, const Unit& unit, Index ordinal) {
  const Unit* other = stamped_[earlier.unit];
  if (!other || other == &unit) return nullptr;
  const auto first = static_cast<Index>(earlier.ordinal);
  for (const Proof& proof : proofs_[unit.number]) {
    if (proof.earlier == other && proof.lag && first + *proof.lag <= ordinal) return nullptr;
  }
  return prove(*other, first, unit, ordinal) ? nullptr : other;
}

const Unit* RaceDetector::note(const Unit& unit, Index ordinal, Index address) {
  std::vector<History>& page = pages_[address / kPageWords];
  if (page.empty()) page.resize(kPageWords);
  History& history = page[address % kPageWords];
  const Stamp stamp{stamps_[unit.number], static_cast<std::uint64_t>(ordinal)};
  if (const Unit* rival = unless_ordered(history.write, unit, ordinal)) return rival;
  if (reads(unit.op)) {
    add_read(history.reads, stamp);
    return nullptr;
  }
  Stamp rest = history.reads;
  history = {.write = stamp};
  for (; rest.unit == kList; rest = lists_[rest.ordinal].rest) {
    if (const Unit* rival = unless_ordered(lists_[rest.ordinal].head, unit, ordinal)) return rival;
    free_lists_.push_back(rest.ordinal);
  }
  return unless_ordered(rest, unit, ordinal);
}

/// A unit's latest read stands for its earlier ones.
void RaceDetector::add_read(Stamp& reads, Stamp read) {
  Stamp* place = &reads;
  while (place->unit == kList) {
    List& list = lists_[place->ordinal];
    place = list.head.unit == read.unit ? &list.head : &list.rest;
  }
  if (place->unit == kNone || place->unit == read.unit) {
    *place = read;
    return;
  }
  if (free_lists_.empty()) {
    free_lists_.push_back(lists_.size());
    lists_.emplace_back();
  }
  lists_[free_lists_.back()] = {read, reads};
  reads = {kList, free_lists_.back()};
  free_lists_.pop_back();
}

bool RaceDetector::prove(const Unit& earlier, Index first, const Unit& later, Index second) {
  std::vector<Proof>& proofs = proofs_[later.number];
  auto proof = std::ranges::find(proofs, &earlier, &Proof::earlier);
  if (proof == proofs.end()) {
    proof = proofs.insert(proof, {.earlier = &earlier});
  } else {
    Index firing = first;
    for (const Queue* queue : proof->path) firing = follow(*queue, firing);
    if (firing <= second) return true;
  }
  proof->path = search(earlier, first, later, second);
  proof->lag = lag_of(proof->path);
  return !proof->path.empty();
}

/// Follows only firings that have happened, so no ring of edges leads back to an earlier firing.
std::vector<const Queue*> RaceDetector::search(const Unit& earlier, Index first, const Unit& later,
                                               Index second) const {
  std::vector<Index> soonest(network_.units.size(), kNever);
  std::vector<const Queue*> entry(network_.units.size());
  soonest[earlier.number] = first;
  for (std::deque open{&earlier}; !open.empty() && soonest[later.number] > second; open.pop_front()) {
    for (const Queue& queue : open.front()->outputs) {
      const Index firing = follow(queue, soonest[queue.source->number]);
      if (firing >= std::min(soonest[queue.target->number], queue.target->fired)) continue;
      soonest[queue.target->number] = firing;
      entry[queue.target->number] = &queue;
      open.push_back(queue.target);
    }
  }
  std::vector<const Queue*> path;
  if (soonest[later.number] > second) return path;
  for (const Unit* unit = &later; unit != &earlier; unit = path.back()->source) path.push_back(entry[unit->number]);
  std::ranges::reverse(path);
  return path;
}

}  // namespace biokern::cgra

#include "cgra/diagnosis.hpp"

#include <deque>

namespace biokern::cgra {
namespace {

Index initial_tokens(const Queue& queue) { return std::ssize(queue.target->node->operands[queue.operand].initial); }

bool has_finished(const Unit& unit) {
  return unit.port ? unit.port->retired == unit.port->count : unit.op == Op::counter && unit.sequence.ended();
}

/// The queue whose token a unit lacks, or null.
const Queue* empty_input(const Unit& unit, Index cycle) {
  for (const Queue* queue : needed(unit, cycle)) {
    if (queue && !queue->has_token(cycle)) return queue;
  }
  if (!unit.port) return nullptr;
  const auto gate = std::ranges::find_if(unit.port->gates, [&](const auto& g) { return g.allowed <= unit.fired; });
  return gate == unit.port->gates.end() ? nullptr : gate->queue;
}

std::string describe_unfinished(const Unit& unit) {
  const Node& node = *unit.node;
  if (!unit.port) return fmt::format("{} has sent only {} of its {} values", mention(node), unit.fired, steps_of(node));
  Port& port = *unit.port;
  const Index address = port.retired < unit.fired ? port.request(port.retired).address : unit.sequence.value();
  return fmt::format("{} has passed on only {} of its {} words, and stands at address {}", mention(node), port.retired,
                     is_counted(node) ? port.count : unit.fired, address);
}

}  // namespace

void report_hazard(Context& context, const Options& options, const std::string& code, const Message& message) {
  if (!options.allow_hazards) refuse("{}\nThe result may be wrong; --allow-hazards gives it all the same", message);
  context.warn({code, "", message});
}

void check_plain_operands(Context& context, const Graph& routed, const Options& options) {
  if (std::ranges::none_of(routed.nodes, &Node::looks_indexed)) return;
  (void)edges_of(routed);
  const Graph graph = without_routes(routed);
  const std::vector<Edge> edges = edges_of(graph);
  std::vector<bool> signals_writes;
  signals_writes.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) signals_writes.push_back(writes(node.op));
  for (bool changed = true; std::exchange(changed, false);) {
    for (const auto& [source, target, operand] : edges) {
      if (signals_writes[source] && !signals_writes[target] && !reads(graph.nodes[target].op))
        changed = signals_writes[target] = true;
    }
  }
  for (const auto& [source, target, operand] : edges) {
    const Node& node = graph.nodes[target];
    if (!node.looks_indexed || operand != 0 || signals_writes[source]) continue;
    report_hazard(context, options, "unused_index",
                  say("{0} only waits for '{1}', and ignores its values. Write 'gather {1}' to use them as indices, or "
                      "'load after={1}' to wait",
                      mention(node), graph.nodes[source].name));
  }
}

Message describe_race(const Unit& earlier, const Unit& later, Index address) {
  const auto verb = [](const Unit& unit) { return writes(unit.op) ? "writes" : "reads"; };
  return say(
      "{} {} address {}, which '{}' {}, and no token orders the two. Give the one that should wait after=NODE, "
      "with ahead=N if it may lead by N accesses",
      mention(*later.node), verb(later), address, earlier.node->name, verb(earlier));
}

std::string describe_deadlock(const Network& network, Index cycle) {
  const auto is_open = [](const Unit& u) { return writes(u.op) && is_counted(*u.node) && !has_finished(u); };
  const Unit* unit = &*std::ranges::find_if(network.units, is_open);
  std::string chain;
  for (std::vector<bool> seen(network.units.size()); !seen[unit->number];) {
    seen[unit->number] = true;
    const Queue* empty = empty_input(*unit, cycle);
    const Queue* full = full_output(*unit, cycle);
    const bool wants_room = full && (unit->port ? unit->port->retired < unit->fired : !empty);
    if (has_finished(*unit) || (!wants_room && !empty))
      return chain + fmt::format("\n  {} has finished", unit->node->name);
    const Unit* next = wants_room ? full->target : empty->source;
    chain += fmt::format("\n  {} waits for {} {}", unit->node->name, wants_room ? "room at" : "a token from",
                         next->node->name);
    unit = next;
  }
  return chain;
}

std::vector<Index> leads_of(const Network& network) {
  std::vector<Index> leads(network.units.size(), kNever);
  // A merge fires for each condition, so its other operands count only where that has no end.
  for (const bool through_choices : {false, true}) {
    const std::vector<Index> known = leads;
    std::deque<const Unit*> open;
    for (const Unit& unit : network.units) {
      if (is_counted(*unit.node)) leads[unit.number] = 0;
      if (leads[unit.number] != kNever) open.push_back(&unit);
    }
    for (; !open.empty(); open.pop_front()) {
      for (const Queue& queue : open.front()->outputs) {
        const Unit& target = *queue.target;
        const Index lead = leads[queue.source->number] + initial_tokens(queue);
        const bool is_choice = target.op == Op::merge && queue.operand > 0;
        if (known[target.number] != kNever || lead >= leads[target.number] || (is_choice && !through_choices)) continue;
        leads[target.number] = lead;
        open.push_back(&target);
      }
    }
  }
  return leads;
}

std::optional<Message> describe_leftovers(const Network& network, const std::vector<Index>& leads) {
  std::vector<std::string> faults;
  for (const Unit& unit : network.units) {
    if (is_counted(*unit.node) && !has_finished(unit)) faults.push_back(describe_unfinished(unit));
  }
  std::vector<std::string> at_others;
  for (const Queue& queue : network.queues) {
    const Unit& source = *queue.source;
    const Unit& target = *queue.target;
    const Index lead = leads[source.number];
    const Index unsent = source.port && !is_counted(*source.node) ? source.fired - source.port->retired : 0;
    if (lead == kNever || queue.size() + unsent <= lead + initial_tokens(queue)) continue;
    const bool is_done = target.port && has_finished(target);
    std::string fault = fmt::format("{} leaves {} token{} from '{}' unused", mention(*target.node), queue.size(),
                                    queue.size() == 1 ? "" : "s", source.node->name);
    if (is_done)
      fault += fmt::format(", after its {} accesses up to address {}", target.fired,
                           target.port->request(target.fired - 1).address);
    (is_done ? faults : at_others).push_back(std::move(fault));
  }
  faults.insert(faults.end(), at_others.begin(), at_others.end());
  if (faults.empty()) return {};
  constexpr std::size_t kShown = 6;
  std::string lines;
  for (std::size_t i = 0; i < std::min(faults.size(), kShown); ++i) lines += "\n  " + faults[i];
  if (faults.size() > kShown) lines += fmt::format("\n  and {} more", faults.size() - kShown);
  return say("work is left over when the stores have finished; check the counts of the loops:{}", lines);
}

}  // namespace biokern::cgra

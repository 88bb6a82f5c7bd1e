// What is wrong with a graph, in words.
#pragma once

#include "cgra/units.hpp"

namespace biokern::cgra {

/// Throws InvalidInput, or with `allow_hazards` only warns.
void report_hazard(Context& context, const Options& options, const std::string& code, const Message& message);

/// Reports a load of version 1 whose operand comes from no store, and so was probably meant as an index.
void check_plain_operands(Context& context, const Graph& routed, const Options& options);

[[nodiscard]] Message describe_race(const Unit& earlier, const Unit& later, Index address);

/// Follows the waits from an unfinished store until they repeat, or reach a node with nothing more to give.
[[nodiscard]] std::string describe_deadlock(const Network& network, Index cycle);

/// For each unit, how many more tokens than its loads and counters it may send, thanks to initial tokens on the way
/// from them; kNever if none feeds it, so that it has no end.
[[nodiscard]] std::vector<Index> leads_of(const Network& network);

/// Empty if, with the array at rest, all loads and counters are done and the queues hold only what `leads` explain.
[[nodiscard]] std::optional<Message> describe_leftovers(const Network& network, const std::vector<Index>& leads);

}  // namespace biokern::cgra

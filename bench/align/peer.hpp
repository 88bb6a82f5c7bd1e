// Other aligners. Each is compiled only where its package is installed, and registers itself.
#pragma once

#include <map>

#include "align/workload.hpp"

namespace biokern::bench {

/// Fills in a score for each pair.
using PeerRun = std::function<void(std::vector<double>& scores)>;
/// Ways to run a peer, by name. Converting the input to the peer's own form happens before, and is not timed.
using Variants = std::vector<std::pair<std::string, PeerRun>>;
using Peer = Variants (*)(const Workload& workload);

[[nodiscard]] inline std::map<std::string, Peer>& peers() {
  static std::map<std::string, Peer> all;
  return all;
}

struct RegisteredPeer {
  RegisteredPeer(const std::string& name, Peer peer) { peers()[name] = peer; }
};

}  // namespace biokern::bench

#include <edlib.h>

#include "align/peer.hpp"

namespace biokern::bench {
namespace {

Variants variants(const Workload& workload) {
  const auto run = [&workload](std::vector<double>& scores) {
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const std::string& query = workload.query(i);
      const std::string& target = workload.target(i);
      const EdlibAlignResult result =
          edlibAlign(query.data(), static_cast<int>(query.size()), target.data(), static_cast<int>(target.size()),
                     edlibNewAlignConfig(-1, EDLIB_MODE_NW, EDLIB_TASK_PATH, nullptr, 0));
      scores[i] = -result.editDistance;
      edlibFreeAlignResult(result);
    }
  };
  return {{"edlib", run}};
}

const RegisteredPeer registered("edlib", variants);

}  // namespace
}  // namespace biokern::bench

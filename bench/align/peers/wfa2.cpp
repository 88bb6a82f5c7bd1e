#include <numeric>

#include "align/peer.hpp"

extern "C" {
#include <utils/commons.h>
// After commons.h.
#include <wavefront/wavefront_align.h>
}

namespace biokern::bench {
namespace {

/// Without heuristics. A match bonus becomes pure costs, which have the same best alignments.
PeerRun exact(const Workload& workload, wavefront_memory_t memory) {
  const align::Options& options = workload.options;
  const double bonus = *options.match;
  wavefront_aligner_attr_t settings = wavefront_aligner_attr_default;
  settings.distance_metric = gap_affine;
  const int mismatch = static_cast<int>(2 * (bonus - *options.mismatch));
  const int open = static_cast<int>(2 * (*options.gap_open - *options.gap_extend));
  const int extend = static_cast<int>(2 * *options.gap_extend + bonus);
  const int unit = std::gcd(std::gcd(mismatch, open), extend);
  settings.affine_penalties = {0, mismatch / unit, open / unit, extend / unit};
  settings.heuristic.strategy = wf_heuristic_none;
  settings.memory_mode = memory;
  const std::shared_ptr<wavefront_aligner_t> aligner(wavefront_aligner_new(&settings), wavefront_aligner_delete);
  return [=, &workload](std::vector<double>& scores) mutable {
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const int rows = static_cast<int>(workload.query(i).size());
      const int columns = static_cast<int>(workload.target(i).size());
      wavefront_align(aligner.get(), workload.query(i).data(), rows, workload.target(i).data(), columns);
      // BiWFA leaves the score to be read from its CIGAR.
      const int score = memory == wavefront_memory_ultralow
                            ? cigar_score_gap_affine(aligner->cigar, &settings.affine_penalties)
                            : aligner->cigar->score;
      scores[i] = (bonus * (rows + columns) + score * unit) / 2;
    }
  };
}

const RegisteredPeer wfa("WFA2", [](const Workload& workload) {
  return Variants{{"WFA2", exact(workload, wavefront_memory_high)}};
});
const RegisteredPeer biwfa("BiWFA", [](const Workload& workload) {
  return Variants{{"BiWFA", exact(workload, wavefront_memory_ultralow)}};
});

}  // namespace
}  // namespace biokern::bench

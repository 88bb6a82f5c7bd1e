// SeqAn 3.2 builds only with GCC.
#ifndef __clang__

#include <seqan3/alignment/pairwise/align_pairwise.hpp>
#include <seqan3/alignment/scoring/nucleotide_scoring_scheme.hpp>
#include <seqan3/alphabet/nucleotide/dna4.hpp>

#include "align/peer.hpp"

namespace biokern::bench {
namespace {

std::vector<seqan3::dna4> encoded(const std::string& text) {
  std::vector<seqan3::dna4> letters(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) letters[i].assign_char(text[i]);
  return letters;
}

Variants variants(const Workload& workload) {
  namespace cfg = seqan3::align_cfg;
  std::vector<std::pair<std::vector<seqan3::dna4>, std::vector<seqan3::dna4>>> pairs;
  pairs.reserve(workload.pairs());
  for (std::size_t i = 0; i < workload.pairs(); ++i)
    pairs.emplace_back(encoded(workload.query(i)), encoded(workload.target(i)));
  const auto run = [pairs, options = workload.options](std::vector<double>& scores) mutable {
    const seqan3::nucleotide_scoring_scheme<> scheme(
        seqan3::match_score(static_cast<std::int8_t>(*options.match)),
        seqan3::mismatch_score(static_cast<std::int8_t>(*options.mismatch)));
    const cfg::gap_cost_affine gaps(cfg::open_score(static_cast<int>(*options.gap_extend - *options.gap_open)),
                                    cfg::extension_score(static_cast<int>(-*options.gap_extend)));
    const auto settings = cfg::method_global() | cfg::scoring_scheme(scheme) | gaps | cfg::output_score() |
                          cfg::score_type<std::int16_t>() | cfg::vectorised();
    auto score = scores.begin();
    for (const auto& result : seqan3::align_pairwise(pairs, settings)) *score++ = result.score();
  };
  return {{"SeqAn3, vectorised", run}};
}

const RegisteredPeer registered("SeqAn3", variants);

}  // namespace
}  // namespace biokern::bench

#endif

// Without this, its header frees pooled memory with free().
#define HAVE_KALLOC
extern "C" {
#include <ksw2.h>
}

#include <array>

#include "align/peer.hpp"

namespace biokern::bench {
namespace {

std::vector<std::uint8_t> encoded(const std::string& text) {
  std::vector<std::uint8_t> codes(text.size());
  std::ranges::transform(text, codes.begin(),
                         [](char letter) { return std::min<std::size_t>(std::string_view("ACGT").find(letter), 4); });
  return codes;
}

Variants variants(const Workload& workload) {
  const align::Options& options = workload.options;
  std::array<std::int8_t, 25> matrix{};
  for (int i = 0; i < 25; ++i)
    matrix[i] = static_cast<std::int8_t>(i / 5 == i % 5 ? *options.match : *options.mismatch);
  std::vector<std::array<std::vector<std::uint8_t>, 2>> pairs;
  pairs.reserve(workload.pairs());
  for (std::size_t i = 0; i < workload.pairs(); ++i)
    pairs.push_back({encoded(workload.query(i)), encoded(workload.target(i))});
  const auto extend = static_cast<std::int8_t>(*options.gap_extend);
  const auto open = static_cast<std::int8_t>(*options.gap_open - extend);
  // Its own pool spares it the page faults, and this flag the search for each diagonal's maximum.
  const std::shared_ptr<void> pool(km_init(), km_destroy);
  const auto run = [=](std::vector<double>& scores) {
    ksw_extz_t result{};
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const auto& [query, target] = pairs[i];
      ksw_extz2_sse(pool.get(), static_cast<int>(query.size()), query.data(), static_cast<int>(target.size()),
                    target.data(), 5, matrix.data(), open, extend, -1, -1, 0, KSW_EZ_APPROX_MAX, &result);
      scores[i] = result.score;
    }
    kfree(pool.get(), result.cigar);
  };
  return {{"KSW2", run}};
}

const RegisteredPeer registered("KSW2", variants);

}  // namespace
}  // namespace biokern::bench

#include <fmt/core.h>
#include <parasail.h>

#include "align/peer.hpp"

namespace biokern::bench {
namespace {

using Matrix = std::shared_ptr<const parasail_matrix_t>;

/// Builds each query's profile once where it meets many targets.
void align_all(const Workload& workload, const std::string& function, const Matrix& matrix,
               std::vector<double>& scores) {
  const bool has_profile = function.find("profile") != std::string::npos;
  const int open = static_cast<int>(*workload.options.gap_open);
  const int extend = static_cast<int>(*workload.options.gap_extend);
  auto* const with_profile = has_profile ? parasail_lookup_pfunction(function.c_str()) : nullptr;
  auto* const without_profile = has_profile ? nullptr : parasail_lookup_function(function.c_str());
  std::unique_ptr<parasail_profile_t, void (*)(parasail_profile_t*)> profile(nullptr, parasail_profile_free);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const char* query = workload.query(i).c_str();
    const char* target = workload.target(i).c_str();
    const int rows = static_cast<int>(workload.query(i).size());
    const int columns = static_cast<int>(workload.target(i).size());
    if (has_profile && i % workload.targets.size() == 0)
      profile.reset((function.ends_with("sat") ? parasail_profile_create_sat : parasail_profile_create_16)(
          query, rows, matrix.get()));
    parasail_result_t* result = has_profile ? with_profile(profile.get(), target, columns, open, extend)
                                            : without_profile(query, rows, target, columns, open, extend, matrix.get());
    scores[i] = parasail_result_get_score(result);
    if (!workload.options.score_only)
      parasail_cigar_free(parasail_result_get_cigar(result, query, rows, target, columns, matrix.get()));
    parasail_result_free(result);
  }
}

Variants variants(const Workload& workload) {
  const align::Options& options = workload.options;
  const Matrix matrix = options.match ? Matrix(parasail_matrix_create("ACGT", static_cast<int>(*options.match),
                                                                      static_cast<int>(*options.mismatch)),
                                               parasail_matrix_free)
                                      : Matrix(Matrix(), parasail_matrix_lookup("blosum62"));
  Variants all;
  for (const std::string layout : {"scan", "striped"}) {
    // "sat" tries 8 bits first, which only local scores fit.
    for (const std::string width : {"16", "sat"}) {
      const bool is_local = options.mode == align::Mode::local;
      if (width == "sat" && !is_local) continue;
      const std::string function =
          fmt::format("{}_{}{}_{}{}", is_local ? "sw" : "nw", options.score_only ? "" : "trace_", layout,
                      options.paired ? "" : "profile_", width);
      all.emplace_back("parasail " + function,
                       [=, &workload](std::vector<double>& scores) { align_all(workload, function, matrix, scores); });
    }
  }
  return all;
}

const RegisteredPeer registered("parasail", variants);

}  // namespace
}  // namespace biokern::bench

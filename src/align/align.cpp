#include "biokern/align.hpp"

#include <algorithm>
#include <charconv>

#include "align/backends.hpp"
#include "core/fail.hpp"

namespace biokern::align {
namespace {

Work estimate(const Job& job, int threads) {
  constexpr double kCellsPerSecond = 2e10;
  constexpr double kLongPair = 1e7;
  const auto pairs = static_cast<double>(job.pending.size());
  double seconds = job.pending_cells / kCellsPerSecond * (job.traces() ? 2 : 1);
  // Long pairs are usually related, so a band skips most cells; but each keeps just one thread busy.
  const Ends ends = job.result.settings.free_ends;
  if (job.pending_cells > kLongPair * pairs && !ends.query_end && !ends.target_end) seconds /= 8;
  return {.cpu_seconds = seconds * std::max(threads / std::max(pairs, 1.0), 1.0)};
}

}  // namespace

std::string to_string(CigarView cigar) {
  constexpr std::size_t kLongestRun = 10;
  std::string text(cigar.size() * kLongestRun, ' ');
  char* end = text.data();
  for (const Run run : cigar) {
    end = std::to_chars(end, end + kLongestRun, run.length()).ptr;
    *end++ = run.symbol();
  }
  text.resize(end - text.data());
  return text;
}

Result pairwise(Context& context, Sequences queries, Sequences targets, const Options& options) {
  const Backend requested = context.requested_device().backend;
  Job job(context, queries, targets, options, requested == Backend::cuda ? Memory::pinned : Memory::host);
  if (!job.shifted && requested != Backend::reference) {
    constexpr std::string_view kReason =
        "end gaps dearer than inner ones, and penalties beyond 10,000 once scaled to whole numbers, need the slow "
        "reference aligner";
    if (requested == Backend::cuda) refuse("{}; use the device cpu", kReason);
    context.warn({"slow_aligner", "", std::string(kReason)});
    reference::align(context, job);
    return std::move(job.result);
  }
  // Similar pairs cost the CPU next to nothing, so they should not draw the work to the GPU.
  if (requested == Backend::automatic || requested == Backend::cpu) cpu::align_similar(context, job);
  dispatch(
      context, estimate(job, context.threads()), [&] { reference::align(context, job); },
      [&] { cpu::align(context, job); }, [&](auto& device) { gpu::align(device, job); });
  return std::move(job.result);
}

Alignment pairwise(Context& context, std::string_view query, std::string_view target, const Options& options) {
  const Result result = pairwise(context, Sequences(&query, 1), Sequences(&target, 1), options);
  const CigarView cigar = options.score_only ? CigarView() : result.cigars.front();
  return {result.scores.front(), {cigar.begin(), cigar.end()}};
}

}  // namespace biokern::align

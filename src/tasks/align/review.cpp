#include "tasks/align/review.hpp"

#include <algorithm>

#include "align/bases.hpp"
#include "core/fail.hpp"

namespace biokern::tasks {
namespace {

/// Shorter sequences align anywhere by chance.
constexpr Index kShortest = 16;
constexpr Index kMostTried = 16;

/// The quality that unrelated nucleotides stay below, however many targets there are.
double chance_for(Index letters) { return std::min(0.25 + 20.0 / static_cast<double>(letters), 0.8); }

bool has_bases(const align::Options& settings, align::Sequences queries) {
  return settings.ambiguity == align::Ambiguity::iupac || (settings.match && align::looks_like_nucleotides(queries));
}

}  // namespace

Review::Seen Review::measure(std::string_view query, std::string_view target, double score) {
  const Index letters = std::min(std::ssize(query), std::ssize(target));
  if (letters < kShortest) return {score, 1, letters};
  if (ideals_.empty()) {
    const auto matrix = settings_.custom_matrix ? settings_.custom_matrix : align::built_in_matrix(settings_.matrix);
    for (int byte = 0; byte < 256; ++byte) {
      const auto letter = static_cast<char>((byte | ' ') == 'u' ? 'T' : byte);
      const bool is_neutral = settings_.ambiguity == align::Ambiguity::iupac && align::is_ambiguous(letter);
      ideals_.push_back(is_neutral ? 0 : matrix ? matrix->score(letter, letter).value_or(0) : *settings_.match);
    }
    mismatch_loss_ = ideals_['A'] - (matrix ? matrix->score('A', 'C').value_or(0) : *settings_.mismatch);
  }
  // A sample of a long sequence stands for the rest.
  const auto ideal_of = [&](std::string_view text) {
    const std::size_t stride = 1 + text.size() / 4096;
    double sum = 0;
    for (std::size_t i = 0; i < text.size(); i += stride) sum += ideals_[static_cast<unsigned char>(text[i])];
    return sum * static_cast<double>(stride);
  };
  const double ideal = std::min(ideal_of(query), ideal_of(target));
  // The longer sequence's excess has to go into a gap, which is no sign of a poor fit.
  const align::Ends ends = settings_.free_ends;
  const auto excess = static_cast<double>(std::ssize(target) - std::ssize(query));
  const bool is_free = settings_.mode == align::Mode::local ||
                       (excess > 0 ? ends.target_start || ends.target_end : ends.query_start || ends.query_end);
  const double forced = std::abs(excess) * (is_free ? settings_.end_gap_extend : *settings_.gap_extend);
  // Between unrelated bases, about a third of the columns are lost beyond what gaps can mend.
  double span = mismatch_loss_ * static_cast<double>(letters) / 3;
  if (ideal > 0)
    span = settings_.matrix.empty() || settings_.ambiguity == align::Ambiguity::iupac ? std::min(span, ideal) : ideal;
  return {score, span > 0 ? 1 - (ideal - forced - score) / span : 1, letters};
}

void Review::note(Index query, std::string_view query_letters, std::string_view target_letters, double score) {
  if (query >= wanted()) return;
  batch_.resize(std::max(std::ssize(batch_), query + 1));
  if (batch_[query].score < score) batch_[query] = measure(query_letters, target_letters, score);
}

void Review::note(align::Sequences queries, align::Sequences targets, const align::Hits& found) {
  for (Index q = 0; q < std::min(std::ssize(queries), wanted()); ++q) {
    if (found.best[q].ties > 0) note(q, queries[q], targets[found.best[q].target], found.best[q].score);
  }
}

void Review::judge(align::Sequences queries, align::Sequences targets) {
  batch_.resize(std::min(std::ssize(queries), wanted()));
  const bool bases = has_bases(settings_, queries);
  // Remote proteins score little, so of those only an alignment that has shrunk to nothing is remarkable.
  const bool may_shrink = settings_.mode == align::Mode::local || settings_.free_ends == align::Ends::all();
  const double least = bases ? 0.1 : may_shrink ? 0.04 : -std::numeric_limits<double>::infinity();
  std::vector<Index> suspects;
  for (Index q = 0; q < std::ssize(batch_); ++q) {
    const Seen& seen = batch_[q];
    const bool is_poor = seen.score && seen.quality < least;
    with_hits_ += seen.score ? 1 : 0;
    poor_ += is_poor ? 1 : 0;
    has_literal_codes_ |= is_poor && bases && settings_.ambiguity == align::Ambiguity::literal &&
                          20 * std::ranges::count_if(queries[q], align::is_ambiguous) > std::ssize(queries[q]);
    const bool is_suspect = seen.score ? seen.letters >= kShortest && seen.quality < chance_for(seen.letters)
                                       : settings_.drops_pairs() && std::ssize(queries[q]) >= kShortest;
    if (is_suspect && tried_ + std::ssize(suspects) < kMostTried) suspects.push_back(q);
  }
  if (bases && settings_.strand == align::Strand::plus && !suspects.empty())
    try_other_strand(queries, targets, suspects);
  judged_ += std::ssize(batch_);
  batch_.clear();
}

void Review::try_other_strand(align::Sequences queries, align::Sequences targets, std::span<const Index> suspects) {
  std::vector<std::string> complements;
  std::vector<std::string_view> partners;
  align::Options options = settings_;
  options.score_only = true;
  options.method = Method::best;
  options.strategy = align::Strategy::automatic;
  options.min_identity.reset();
  options.min_score.reset();
  if (!options.paired) options.top = 1;
  // The least score that would be remarkable lets the search skip the rest.
  for (const Index q : suspects) {
    complements.push_back(align::reverse_complement(queries[q]));
    if (options.paired) partners.push_back(targets[q]);
    for (const std::string_view target : options.paired ? targets.subspan(q, 1) : targets.first(1)) {
      const Seen at_zero = measure(queries[q], target, 0);
      const double gain = measure(queries[q], target, 1).quality - at_zero.quality;
      const double needed = gain > 0 ? (chance_for(at_zero.letters) - at_zero.quality) / gain : -1e12;
      const double least = options.paired || targets.size() == 1 ? needed : batch_[q].score.value_or(-1e12);
      options.min_score = std::clamp(least, -1e12, options.min_score.value_or(1e12));
    }
  }
  const std::vector<std::string_view> views(complements.begin(), complements.end());
  if (options.paired) targets = partners;
  // On the CPU and apart, so that the job's own device, warnings and progress stay as they are.
  Context probe({Backend::cpu}, context_.threads());
  probe.on_progress([&](std::string_view, double) { context_.check_cancelled(); });
  try {
    for (const align::Hit& hit : align::search(probe, views, targets, options).hits) {
      const Seen other = measure(views[hit.query], targets[hit.target], hit.score);
      const Seen& own = batch_[suspects[hit.query]];
      const bool is_better = !own.score || other.quality > own.quality + 0.15;
      flipped_ += other.letters >= kShortest && other.quality >= chance_for(other.letters) && is_better ? 1 : 0;
    }
    tried_ += std::ssize(suspects);
  } catch (const align::UnknownLetter&) {
    tried_ = kMostTried;  // The matrix lacks the complements.
  }
}

void Review::finish() {
  const std::string among = judged_ == kMostQueries ? fmt::format("the first {}", judged_) : std::to_string(judged_);
  if (flipped_ > 0) {
    context_.warn({"other_strand", "strand",
                   say("{} of {} poorly aligned queries that were tried align well as their reverse complement; give "
                       "--strand both",
                       flipped_, tried_)});
  }
  if (with_hits_ == 0 && judged_ > 0 && (settings_.min_score || settings_.min_identity)) {
    context_.warn({"no_hits", settings_.min_identity ? "min-identity" : "min-score",
                   say("none of {} queries has a hit; lower --min-score or --min-identity", among)});
  }
  if (2 * poor_ <= with_hits_) return;
  const Message remedy = has_literal_codes_
                             ? say("N and other codes count as mismatches, unless you give --ambiguity iupac")
                         : flipped_ > 0 ? say("give --strand both")
                         : settings_.mode == align::Mode::global && settings_.free_ends != align::Ends::all()
                             ? say("check the files, or give --mode local if only parts are related")
                             : say("check that the files belong together");
  context_.warn({"little_aligns", "", say("almost nothing aligns for {} of {} queries; {}", poor_, among, remedy)});
}

}  // namespace biokern::tasks

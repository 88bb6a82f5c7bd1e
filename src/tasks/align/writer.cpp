#include "tasks/align/writer.hpp"

namespace biokern::tasks {
namespace {

using io::Column;

/// Stands for the target of a query without hits, which SAM lists all the same.
constexpr std::uint32_t kNoTarget = UINT32_MAX;

io::Columns columns_of(const io::HitStyle& style, const AlignmentStreamOptions& stream) {
  const align::Options& settings = style.settings;
  if (stream.format == AlignmentFormat::tsv) return io::columns_for(style, stream.columns);
  if (stream.format != AlignmentFormat::matrix) {
    if (!stream.columns.empty())
      refuse("--columns applies to the formats tsv and matrix; leave out one of it and --format");
    if (settings.score_only)
      refuse("only the formats tsv and matrix can do without the alignment; leave out --score-only or --format");
    return {};
  }
  if (settings.paired || settings.drops_pairs()) {
    refuse(
        "the format matrix shows every query with every target; leave out --paired, --top, --min-score and "
        "--min-identity");
  }
  const io::Columns chosen = stream.columns.empty() ? io::Columns{Column::score} : stream.columns;
  if (chosen.size() > 1 || chosen[0] == Column::query || chosen[0] == Column::target)
    refuse("the format matrix shows one value for each pair; give --columns one name, such as score or identity");
  return io::columns_for(style, chosen);
}

/// SAM's NM counts only A, C, G and T as equal to themselves.
align::Options settings_for(align::Options settings, AlignmentFormat format) {
  if (format == AlignmentFormat::sam) settings.ambiguity = align::Ambiguity::iupac;
  return settings;
}

}  // namespace

Writer::Writer(Context& context, const align::Options& settings, const AlignmentStreamOptions& stream,
               const io::TextSink& sink)
    : context_(context),
      stream_(stream),
      sink_(sink),
      style_(settings_for(settings, stream.format), stream.cigar_m),
      columns_(columns_of(style_, stream)) {
  if (stream.format == AlignmentFormat::pair) pair_style_.emplace(settings);
  if (stream.format == AlignmentFormat::blast6 && !style_.statistics) {
    context.warn({"no_statistics", "mode",
                  say("E-values and bit scores are nan: they need --mode local, and a scoring that BLAST knows")});
  }
}

bool Writer::needs_cigars() const { return columns_.empty() || std::ranges::any_of(columns_, io::needs_cigar); }

bool Writer::needs_best() const { return stream_.format == AlignmentFormat::sam || shows(Column::ties); }

void Writer::survey(const Blocks& targets, bool for_header) {
  const AlignmentFormat format = stream_.format;
  const bool needs_names = for_header && (format == AlignmentFormat::sam || format == AlignmentFormat::matrix);
  const bool needs_letters = !style_.settings.paired && (shows(Column::evalue) || format == AlignmentFormat::blast6);
  io::SamHeader sam;
  const auto add = [&](const io::Sequence& target) {
    style_.target_letters += std::ssize(target.letters);
    if (needs_names && format == AlignmentFormat::sam) sam.add(target, std::ssize(target.letters));
    if (needs_names && format == AlignmentFormat::matrix) io::append_name(header_ += '\t', target.id);
  };
  if ((needs_names || needs_letters) && targets.has_more()) {
    targets.require_rereadable();
    io::SequenceReader reader(targets.path(), stream_.max_length);
    for (io::Sequence target; reader.next(target);) add(target);
  } else if (needs_names || needs_letters) {
    std::ranges::for_each(targets.records(), add);
  }
  if (format == AlignmentFormat::tsv) header_ = io::join(columns_, '\t') + '\n';
  if (format == AlignmentFormat::matrix) header_ = "query" + header_ + '\n';
  if (format == AlignmentFormat::sam) header_ = sam.text("biokern");
  if (format == AlignmentFormat::pair) header_ = io::emboss_header("biokern", {}, "srspair", "stdout");
}

void Writer::write_header() { sink_(std::exchange(header_, {})); }

void Writer::write(Batch batch) {
  const auto& top = style_.settings.top;
  for (const align::Best& best : batch.best) hidden_ties_ += top && best.ties > *top ? 1 : 0;
  std::vector<align::Hit> all;
  if (stream_.format == AlignmentFormat::sam && batch.is_last) {
    for (std::uint32_t q = 0; q < batch.best.size(); ++q) {
      if (batch.best[q].ties == 0) all.push_back({q, kNoTarget});
    }
  }
  if (!all.empty()) {
    all.insert(all.end(), batch.hits.begin(), batch.hits.end());
    std::ranges::stable_sort(all, {}, &align::Hit::query);
    batch.hits = all;
  }
  io::write_in_order(
      context_, std::ssize(batch.hits), [&](std::string& text, Index i) { append(text, batch, i); }, sink_);
}

void Writer::append(std::string& text, const Batch& batch, Index i) const {
  const align::Hit& hit = batch.hits[i];
  const io::Sequence& read = batch.queries[hit.query];
  if (hit.target == kNoTarget) return io::append_unmapped(text, read);
  std::optional<io::Sequence> reversed;
  if (hit.reverse) {
    reversed = {read.id, {}, align::reverse_complement(read.letters), {read.qualities.rbegin(), read.qualities.rend()}};
  }
  const align::Best& best = batch.best[hit.query];
  const io::Aligned aligned{
      reversed ? *reversed : read, batch.targets[hit.target], hit.score, hit.cigar, hit.reverse, best.ties};
  switch (stream_.format) {
    case AlignmentFormat::tsv:
      return io::append_tsv(text, aligned, style_, columns_);
    case AlignmentFormat::paf:
      return io::append_paf(text, aligned, style_);
    case AlignmentFormat::sam: {
      const bool follows = i > 0 && batch.hits[i - 1].query == hit.query;
      const bool is_secondary = style_.settings.top ? follows : best.target != batch.first_target + hit.target;
      return io::append_sam(text, aligned, style_, {.is_secondary = is_secondary});
    }
    case AlignmentFormat::pair:
      return io::append_pair(text, aligned, *pair_style_,
                             {hit.reverse ? std::ssize(read.letters) : 1, hit.reverse ? -1 : 1});
    case AlignmentFormat::blast6:
      return io::append_blast6(text, aligned, style_);
    case AlignmentFormat::matrix:
      if (batch.first_target + hit.target == 0) io::append_name(text, read.id);
      io::Row(aligned, style_).append(text += '\t', columns_.front());
      if (batch.is_last && hit.target + 1 == batch.targets.size()) text += '\n';
  }
}

void Writer::finish() {
  const bool has_tags = stream_.format == AlignmentFormat::sam || stream_.format == AlignmentFormat::paf;
  if (hidden_ties_ == 0 || has_tags || shows(Column::ties)) return;
  context_.warn(
      {"tied_hits", "top",
       say("for {} of the queries, more targets tie for the best score than are shown; raise --top, or see the column "
           "ties",
           hidden_ties_)});
}

}  // namespace biokern::tasks

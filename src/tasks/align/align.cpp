#include "tasks/align/align.hpp"

#include "io/align/emboss.hpp"
#include "tasks/align/destination.hpp"
#include "tasks/align/review.hpp"
#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList Align::describe_positionals() {
  return {option("query", job.queries, "FASTA or FASTQ, plain or gzipped; - for standard input").required(),
          option("target", job.targets, "The same; without it, the queries meet each other, each pair once")};
}

OptionList Align::describe_flags() {
  return describe(job.options) + describe(job.stream) +
         OptionList{
             shard_option(shard_, "Align only part I of N, from 0; the outputs joined by cat are the whole one")};
}

void Align::read(Run& run) {
  if (job.queries == "-" && job.targets == "-") refuse("only one of query and target can be standard input");
  if (job.targets.empty() && job.options.paired) refuse("--paired needs a second file");
  if (job.targets.empty() && (job.queries == "-" || is_other(status(job.queries))))
    refuse("one file alone is read twice, so it cannot be a pipe; save it first, or name the targets too");
  for (io::Path* path : {&job.queries, &job.targets}) {
    if (*path != "-") continue;
    if (run.has_folder()) refuse("a result folder cannot record standard input; name a file");
    *path = "/dev/stdin";
  }
  run.add_input("query", job.queries);
  if (!job.targets.empty()) run.add_input("target", job.targets);
  io::load_matrix(job.options);
}

void Align::compute(Run& run) {
  constexpr std::array kExtensions{"tsv", "paf", "sam", "txt", "tsv", "tsv"};
  const std::string name = fmt::format("alignments.{}", kExtensions.at(static_cast<std::size_t>(job.stream.format)));
  Destination destination(run.has_folder() ? run.file(name) : file, {job.queries, job.targets, job.options.matrix},
                          standard_output);
  const io::TextSink sink = destination.sink();
  const align::Options used = shard_.count == 1 ? align_part(run.context, job, sink, {}, Writes::header_and_pairs)
                                                : align_shard(run.context, job, sink, shard_);
  if (job.stream.format == AlignmentFormat::pair && shard_.index == shard_.count - 1) sink(io::kEmbossFooter);
  destination.commit();
  job.options = used;
}

align::Result align_in_memory(Context& context, align::Sequences queries, align::Sequences targets,
                              align::Options options) {
  io::load_matrix(options);
  align::Result result = align::pairwise(context, queries, targets, options);
  Review review(context, result.settings);
  const Index width = options.paired ? 1 : std::ssize(targets);
  for (Index q = 0; width > 0 && q < std::min(std::ssize(queries), review.wanted()); ++q) {
    const auto row = result.scores.begin() + q * width;
    const auto best = std::max_element(row, row + width);
    review.note(q, queries[q], targets[options.paired ? q : best - row], *best);
  }
  review.judge(queries, targets);
  review.finish();
  return result;
}

HitTable search_in_memory(Context& context, align::Sequences queries, std::optional<align::Sequences> targets,
                          align::Options options, const io::Columns& chosen) {
  io::load_matrix(options);
  const align::Sequences others = targets.value_or(queries);
  io::HitStyle style(align::resolve(options, queries, others));
  const io::Columns columns = io::columns_for(style, chosen);
  for (const std::string_view target : others) style.target_letters += std::ssize(target);
  HitTable result{
      align::search(context, queries, others, style.settings, targets ? std::nullopt : std::optional<Index>(0))};
  const align::Hits& found = result.found;
  Review review(context, style.settings);
  review.note(queries, others, found);
  review.judge(queries, others);
  review.finish();

  std::vector<std::string> complements(queries.size());
  std::vector<io::Row> rows;
  rows.reserve(found.hits.size());
  for (const align::Hit& hit : found.hits) {
    std::string& complement = complements[hit.query];
    if (hit.reverse && complement.empty()) complement = align::reverse_complement(queries[hit.query]);
    rows.emplace_back(hit.reverse ? complement : queries[hit.query], others[hit.target], hit,
                      found.best[hit.query].ties, style);
  }
  const auto text_of = [](io::Column column) {
    return [column](const io::Row& row) {
      std::string text;
      row.append(text, column);
      return text;
    };
  };
  if (!options.score_only) std::ranges::transform(rows, std::back_inserter(result.cigars), text_of(io::Column::cigar));
  using enum io::Column;
  for (const io::Column column : columns) {
    const std::string name(io::name_of(column));
    if (column == query || column == target) {
      result.table.add(name, found.hits, column == query ? &align::Hit::query : &align::Hit::target);
    } else if (column == cigar) {
      if (!options.score_only) result.table.add(name, rows, [](const io::Row&) { return 0; });
    } else if (column == strand) {
      result.table.add(name, rows, text_of(column));
    } else if (column == score || column == identity || column == bits || column == evalue) {
      result.table.add(name, rows, [&](const io::Row& row) { return row.number(column); });
    } else {
      result.table.add(name, rows, [&](const io::Row& row) { return static_cast<Index>(row.number(column)); });
    }
  }
  return result;
}

}  // namespace biokern::tasks

#include "tasks/align/needle.hpp"

#include "core/text.hpp"
#include "tasks/align/destination.hpp"
#include "tasks/align/needle_input.hpp"

namespace biokern::tasks {
namespace {

using align::Operation;

/// The matrix with every letter, since needle scores those that it lacks as zero. Its rows belong to -asequence.
align::Matrix full_matrix(const std::string& name) {
  align::Options options{.matrix = name};
  // A file wins over a built-in name, as it does in EMBOSS.
  if (std::filesystem::is_regular_file(name)) options.matrix = std::filesystem::absolute(name);
  io::load_matrix(options);
  const auto given = options.custom_matrix ? options.custom_matrix : align::built_in_matrix(name);
  if (!given)
    refuse("-datafile {} is neither a file nor a built-in matrix such as EBLOSUM62, EPAM250 or EDNAFULL", name);
  align::Matrix matrix{name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"};
  for (const char a : matrix.letters) {
    for (const char b : matrix.letters) matrix.scores.push_back(given->score(a, b).value_or(0));
  }
  return matrix;
}

align::Options scoring_of(const NeedleArguments& arguments, bool nucleotides) {
  if (arguments.gap_open < arguments.gap_extend) {
    refuse("-gapopen {} is less than -gapextend {}, so a gap would cost less in pieces; raise -gapopen",
           arguments.gap_open, arguments.gap_extend);
  }
  const std::string matrix = !arguments.datafile.empty() ? arguments.datafile : nucleotides ? "EDNAFULL" : "EBLOSUM62";
  return align::resolve({.custom_matrix = full_matrix(matrix),
                         .gap_open = arguments.gap_open,
                         .gap_extend = arguments.gap_extend,
                         .free_ends = arguments.mode == align::Mode::local ? align::Ends{} : align::Ends::all(),
                         .end_gap_open = arguments.end_weight ? arguments.end_open : 0,
                         .end_gap_extend = arguments.end_weight ? arguments.end_extend : 0,
                         .method = arguments.method,
                         .mode = arguments.mode},
                        {}, {});
}

/// The same scoring with query and target exchanged.
align::Options exchanged(align::Options options) {
  align::Matrix& matrix = *options.custom_matrix;
  const std::size_t size = matrix.letters.size();
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) std::swap(matrix.scores[i * size + j], matrix.scores[j * size + i]);
  }
  return options;
}

/// The same alignment with query and target exchanged.
align::Cigar exchanged(align::CigarView cigar) {
  align::Cigar result(cigar.begin(), cigar.end());
  for (align::Run& run : result) {
    if (run.operation() == Operation::insertion) {
      run = align::Run::of(Operation::deletion, run.length());
    } else if (run.operation() == Operation::deletion) {
      run = align::Run::of(Operation::insertion, run.length());
    }
  }
  return result;
}

/// SAM places a read on the forward strand of the whole reference, whatever parts and strands were aligned.
void append_sam(std::string& text, const NeedleSequence& read, const NeedleSequence& reference, double score,
                align::Cigar cigar, const io::HitStyle& style) {
  if (reference.numbering.direction < 0) {
    std::ranges::reverse(cigar);
    append_sam(text, reversed(read), reversed(reference), score, std::move(cigar), style);
    return;
  }
  const bool is_reversed = read.numbering.direction < 0;
  const Index before = is_reversed ? read.whole_length - read.numbering.first : read.numbering.first - 1;
  io::append_sam(text, {read.record, reference.record, score, cigar, is_reversed}, style,
                 {.target_offset = reference.numbering.first - 1,
                  .cut = {before, read.whole_length - before - std::ssize(read.record.letters)}});
}

/// Aligns the first sequence with batches of second ones, and writes the results. The second is the query, as in
/// needle's SAM; ties then also fall as needle's do most often.
class Report {
 public:
  Report(Context& context, const NeedleArguments& arguments, NeedleSequence first, bool nucleotides, io::TextSink sink)
      : context_(context),
        arguments_(arguments),
        first_(std::move(first)),
        options_(scoring_of(arguments, nucleotides)),
        style_(options_),
        sam_style_({.gap_open = 0, .gap_extend = 0, .mode = arguments.mode, .ambiguity = align::Ambiguity::iupac},
                   true),
        sink_(std::move(sink)) {
    style_.width = arguments.width;
    style_.srs = arguments.format == NeedleFormat::srspair;
    style_.verbose = !arguments.brief;
    style_.as_needle = true;
  }

  void add(const std::vector<NeedleSequence>& batch) {
    const align::Result result = aligned(batch);
    if (!std::exchange(has_started_, true)) sink_(header());
    const auto append = [&](std::string& text, Index i) {
      const align::Cigar cigar = exchanged(result.cigars[i]);
      const io::Aligned pair{first_.record, batch[i].record, result.scores[i], cigar};
      switch (arguments_.format) {
        case NeedleFormat::fasta:
          return io::append_gapped_fasta(text, pair, style_);
        case NeedleFormat::score:
          return io::append_score_line(text, pair, style_);
        case NeedleFormat::sam:
          return append_sam(text, batch[i], first_, pair.score, {result.cigars[i].begin(), result.cigars[i].end()},
                            sam_style_);
        default:
          return io::append_pair(text, pair, style_, first_.numbering, batch[i].numbering);
      }
    };
    io::write_in_order(context_, std::ssize(batch), append, sink_);
  }

  void finish() {
    if (!has_started_) refuse("{} has no sequence with letters", arguments_.inputs[1].address);
    if (arguments_.format != NeedleFormat::fasta && arguments_.format != NeedleFormat::sam) sink_(io::kEmbossFooter);
  }

 private:
  align::Result aligned(const std::vector<NeedleSequence>& batch) {
    const std::string_view first = first_.record.letters;
    std::vector<std::string_view> seconds;
    seconds.reserve(batch.size());
    for (const NeedleSequence& second : batch) seconds.emplace_back(second.record.letters);
    try {
      return align::pairwise(context_, seconds, {&first, 1}, exchanged(options_));
    } catch (const align::UnknownLetter& error) {
      refuse("{}: {} {}", arguments_.inputs[error.in_query ? 1 : 0].address,
             (error.in_query ? batch[error.index] : first_).record.id, error.fault);
    }
  }

  [[nodiscard]] std::string header() const {
    if (arguments_.format == NeedleFormat::fasta || arguments_.format == NeedleFormat::score) return {};
    if (arguments_.format != NeedleFormat::sam)
      return io::emboss_header(arguments_.program(), arguments_.echo, style_.srs ? "srspair" : "pair",
                               arguments_.outfile);
    io::SamHeader sam;
    sam.add(first_.record, first_.whole_length);
    return sam.text(arguments_.program());
  }

  Context& context_;
  const NeedleArguments& arguments_;
  NeedleSequence first_;
  align::Options options_;
  io::PairStyle style_;
  /// As in EMBOSS, needle's free end gaps stay in the CIGAR.
  io::HitStyle sam_style_;
  io::TextSink sink_;
  bool has_started_ = false;
};

std::vector<NeedleSequence> next_batch(NeedleReader& reader, Index first_length) {
  constexpr Index kMostLetters = Index{64} << 20;
  std::vector<NeedleSequence> batch;
  for (Index letters = 0; letters < kMostLetters;) {
    auto sequence = reader.next();
    if (!sequence) break;
    letters += first_length + std::ssize(sequence->record.letters) + Index{sizeof(NeedleSequence)};
    batch.push_back(std::move(*sequence));
  }
  return batch;
}

/// Whether the flags say nucleotides or protein; empty if they say neither.
std::optional<bool> declared_type(const NeedleArguments& arguments) {
  const auto& [a, b] = arguments.inputs;
  const bool nucleotide = a.nucleotide || b.nucleotide;
  const bool protein = a.protein || b.protein;
  if (nucleotide && protein) refuse("-snucleotide and -sprotein exclude each other; both sequences are of one kind");
  return nucleotide || protein ? std::optional(nucleotide) : std::nullopt;
}

}  // namespace

void needle(Context& context, NeedleArguments arguments, const io::TextSink& standard_output) {
  auto& [a, b] = arguments.inputs;
  if (arguments.filter && a.address.empty()) a.address = "stdin";
  if (a.address.empty() || b.address.empty())
    refuse("{0} needs -asequence and -bsequence; see {0} -help", arguments.program());
  if (a.address == "stdin" && b.address == "stdin") refuse("only one of -asequence and -bsequence can be stdin");

  NeedleReader firsts(context, a, declared_type(arguments));
  auto first = firsts.next();
  if (!first) refuse("{} has no sequence with letters", a.address);
  NeedleReader seconds(context, b, firsts.reads_nucleotides());
  if (arguments.outfile.empty()) {
    arguments.outfile = arguments.to_stdout || arguments.filter
                            ? "stdout"
                            : fmt::format("{}.{}", lower_case(first->record.id), arguments.program());
    std::ranges::replace(arguments.outfile, '/', '_');
  }
  Destination destination(arguments.outfile == "stdout" ? "" : arguments.outfile,
                          {firsts.path(), seconds.path(), arguments.datafile}, standard_output);
  const Index length = std::ssize(first->record.letters);
  Report report(context, arguments, std::move(*first), firsts.reads_nucleotides(), destination.sink());
  for (auto batch = next_batch(seconds, length); !batch.empty(); batch = next_batch(seconds, length)) report.add(batch);
  report.finish();
  destination.commit();
}

}  // namespace biokern::tasks

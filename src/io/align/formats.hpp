// One alignment as a line of TSV, PAF or SAM.
#pragma once

#include <array>
#include <unordered_map>

#include "biokern/io/align.hpp"
#include "biokern/io/sequences.hpp"
#include "core/function_ref.hpp"

namespace biokern::io {

struct Aligned {
  const Sequence& query;
  const Sequence& target;
  double score;
  /// Empty without traceback.
  align::CigarView cigar;
};

struct CigarStyle {
  /// The overhangs that PAF and SAM leave out of the alignment.
  align::Ends clipped;
  bool uses_m = false;
};

/// Where a SAM record stands among the others, and within sequences of which only parts were aligned.
struct SamPlace {
  bool is_secondary = false;
  /// The query's letters are the reverse complement of the read.
  bool is_reversed = false;
  /// The reference's letters before the target.
  Index target_offset = 0;
  /// The read's letters before and after the query.
  std::array<Index, 2> cut{};
};

inline constexpr std::string_view kTsvHeader = "query\ttarget\tscore\tcigar\n";

void append_tsv(std::string& text, const Aligned& aligned, CigarStyle style);
void append_paf(std::string& text, const Aligned& aligned, CigarStyle style);
/// Throws InvalidInput for a name or a letter that SAM cannot hold.
void append_sam(std::string& text, const Aligned& aligned, CigarStyle style, const SamPlace& place);

class SamHeader {
 public:
  /// `length` is that of the whole reference. Throws InvalidInput if the target's name is not allowed, or already
  /// belongs to other letters.
  void add(const Sequence& target, Index length);
  [[nodiscard]] std::string text(std::string_view program) const;

 private:
  std::unordered_map<std::string, std::size_t> hashes_;
  std::string lines_;
};

/// Lets the threads `append` items 0 to `count` - 1, and hands their text to `sink` in order.
void write_in_order(Context& context, Index count, FunctionRef<void(std::string&, Index)> append, const TextSink& sink);

}  // namespace biokern::io

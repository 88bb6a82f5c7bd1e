// One alignment as a line of TSV, PAF, SAM or BLAST's table.
#pragma once

#include <array>
#include <unordered_map>

#include "biokern/io/align.hpp"
#include "core/function_ref.hpp"
#include "io/align/columns.hpp"

namespace biokern::io {

/// Where a SAM record stands among the others, and within sequences of which only parts were aligned.
struct SamPlace {
  bool is_secondary = false;
  /// The reference's letters before the target.
  Index target_offset = 0;
  /// The read's letters before and after the query.
  std::array<Index, 2> cut{};
};

/// Quoted if it has a quotation mark, as readers of TSV expect. One that a spreadsheet would run gets a leading '.
void append_name(std::string& text, std::string_view name);

void append_tsv(std::string& text, const Aligned& aligned, const HitStyle& style, const Columns& columns);
void append_paf(std::string& text, const Aligned& aligned, const HitStyle& style);
/// The twelve columns of BLAST's `-outfmt 6`; nothing where no letters are paired.
void append_blast6(std::string& text, const Aligned& aligned, const HitStyle& style);
/// The style must take codes as ambiguous. Both throw InvalidInput for a name or a letter that SAM cannot hold.
void append_sam(std::string& text, const Aligned& aligned, const HitStyle& style, const SamPlace& place);
void append_unmapped(std::string& text, const Sequence& read);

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

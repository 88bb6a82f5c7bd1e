// What a table can tell of an alignment.
#pragma once

#include "biokern/align/search.hpp"
#include "biokern/io/sequences.hpp"

namespace biokern::io {

struct Aligned {
  /// On the strand that aligns.
  const Sequence& query;
  const Sequence& target;
  double score;
  /// Empty without traceback.
  align::CigarView cigar;
  bool reverse = false;
  /// How many targets share the query's best score.
  Index ties = 0;
};

/// What all alignments of one output share.
struct HitStyle {
  /// `resolved` decides which overhangs lie outside an alignment, and which letters are ambiguous.
  explicit HitStyle(align::Options resolved, bool writes_m = false);

  align::Options settings;
  bool uses_m;
  std::optional<align::Statistics> statistics;
  /// Of all targets, for E-values; with `paired`, each pair's own target counts instead.
  Index target_letters = 0;
};

enum class Column : std::uint8_t {
  query,
  target,
  score,
  cigar,
  strand,
  identity,
  length,
  query_start,
  query_end,
  target_start,
  target_end,
  bits,
  evalue,
  ties,
};

using Columns = std::vector<Column>;

[[nodiscard]] std::string_view name_of(Column column);
/// Names between commas. Throws InvalidInput.
[[nodiscard]] Columns parse_columns(std::string_view text);
[[nodiscard]] std::string join(const Columns& columns, char separator);
[[nodiscard]] bool needs_cigar(Column column);
/// `chosen`, or if that is empty the columns that suit the options. Throws InvalidInput for one that has no value.
[[nodiscard]] Columns columns_for(const HitStyle& style, Columns chosen);

/// The values of one alignment. Positions count from 0 on the plus strand, and exclude their end.
class Row {
 public:
  Row(std::string_view query, std::string_view target, const align::Hit& hit, Index ties, const HitStyle& style);
  Row(const Aligned& aligned, const HitStyle& style);

  [[nodiscard]] const align::Summary& summary() const;
  /// For any column but the names, the CIGAR and the strand. Statistics that do not apply are NaN.
  [[nodiscard]] double number(Column column) const;
  /// For any column but the names.
  void append(std::string& text, Column column) const;

 private:
  std::string_view query_;
  std::string_view target_;
  align::Hit hit_;
  Index ties_;
  const HitStyle& style_;
  mutable std::optional<align::Summary> summary_;
};

/// Whole numbers without a point, and others with the digits that they need.
void append_number(std::string& text, double number);
void append_cigar(std::string& text, align::CigarView cigar, bool uses_m);

}  // namespace biokern::io

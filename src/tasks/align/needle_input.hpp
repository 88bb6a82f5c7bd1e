// Sequences as EMBOSS reads them: its names, its cleaning and its qualifiers.
#pragma once

#include "io/align/emboss.hpp"
#include "tasks/align/needle.hpp"

namespace biokern::tasks {

struct NeedleSequence {
  io::Sequence record;
  io::Numbering numbering;
  /// Before -sbegin and -send cut it.
  Index whole_length = 0;
};

/// The other strand of nucleotides, which keeps its place in the whole sequence.
[[nodiscard]] NeedleSequence reversed(NeedleSequence sequence);

class NeedleReader {
 public:
  /// Without `nucleotides`, the first record tells. Throws InvalidInput.
  NeedleReader(Context& context, NeedleInput input, std::optional<bool> nucleotides);

  /// Empty after the last. Records without letters are skipped, with a warning.
  [[nodiscard]] std::optional<NeedleSequence> next();
  /// Known after the first record.
  [[nodiscard]] bool reads_nucleotides() const { return *nucleotides_; }
  /// Empty for `asis:`.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[nodiscard]] bool read(io::Sequence& record);
  void check_type(io::Sequence& record);
  [[nodiscard]] NeedleSequence cut(io::Sequence record) const;

  Context& context_;
  NeedleInput input_;
  std::optional<bool> nucleotides_;
  std::filesystem::path path_;
  std::optional<io::SequenceReader> file_;
  std::optional<std::string> literal_;
  /// EMBOSS takes a title apart only in its own FASTA format.
  bool shortens_ids_ = true;
  int unnamed_ = 0;
};

}  // namespace biokern::tasks

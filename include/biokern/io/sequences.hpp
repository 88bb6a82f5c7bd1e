// Reading FASTA and FASTQ, plain or gzipped, one record at a time.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "biokern/core.hpp"

namespace biokern::io {

struct Sequence {
  /// The title up to its first white space.
  std::string id;
  /// The rest of the title.
  std::string description;
  /// As written, in either case, without white space.
  std::string letters;
  /// Empty for FASTA.
  std::string qualities;
};

class SequenceReader {
 public:
  static constexpr Index kMaxLength = Index{1} << 30;

  /// Pipes work too. Throws InvalidInput for a missing or empty file, or one of another format.
  explicit SequenceReader(const std::filesystem::path& path, Index max_length = kMaxLength);

  /// Fills `record`, reusing its memory; false after the last. Throws InvalidInput with the record and line of a fault.
  bool next(Sequence& record);
  [[nodiscard]] bool is_fastq() const { return fastq_; }

 private:
  class Lines;

  void append_letters(Sequence& record);
  void read_qualities(Sequence& record);
  [[noreturn]] void refuse_record(const Sequence& record, const Message& fault) const;

  std::filesystem::path path_;
  std::shared_ptr<Lines> lines_;
  Index max_length_;
  Index records_ = 0;
  bool fastq_ = false;
};

[[nodiscard]] std::vector<Sequence> read_sequences(const std::filesystem::path& path,
                                                   Index max_length = SequenceReader::kMaxLength);

/// Whether the file starts like FASTA or FASTQ, or is gzipped.
[[nodiscard]] bool may_hold_sequences(const std::filesystem::path& path);

/// Writes FASTA, 60 letters a line.
void write_fasta(const std::filesystem::path& path, const std::vector<Sequence>& records);

}  // namespace biokern::io

#include "biokern/io/sequences.hpp"

#include <fcntl.h>
#include <htslib/bgzf.h>
#include <htslib/hts_log.h>

#include "core/text.hpp"
#include "io/files.hpp"

namespace biokern::io {

/// The lines of a plain, gzip or BGZF file, with one of lookahead.
class SequenceReader::Lines {
 public:
  Lines(const Path& path, Index max_length) : path_(path), max_length_(max_length) {
    require_file(path);
    hts_set_log_level(HTS_LOG_OFF);
    // By descriptor, since htslib would take some names for URLs.
    file_.reset(bgzf_dopen(open(path.c_str(), O_RDONLY | O_CLOEXEC), "r"));
    if (!file_) refuse_file(path, "cannot be opened as plain or gzipped text");
  }

  void advance() {
    std::size_t end = unread_.find('\n');
    while (end == std::string_view::npos) {
      const std::size_t searched = unread_.size();
      if (!read_more()) break;
      end = unread_.find('\n', searched);
    }
    at_end = unread_.empty();
    text = unread_.substr(0, end);
    unread_.remove_prefix(std::min(text.size() + 1, unread_.size()));
    if (number == 0 && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    text = trim(text);
    number += at_end ? 0 : 1;
  }

  /// Passes empty lines and Pearson's comments.
  void skip_blank() {
    while (!at_end && (text.empty() || text.starts_with(';'))) advance();
  }

  std::string_view text;
  Index number = 0;
  bool at_end = false;

 private:
  /// Adds a block to the unread start of a line; false at the end of the file.
  bool read_more() {
    constexpr Index kBlock = Index{1} << 16;
    const Index held = std::ssize(unread_);
    // A line may have blanks among its letters, and a title may be longer than a small limit.
    if (held - held / 2 - 16 * kBlock > max_length_)
      refuse_file(path_, "line {} is above the limit of {} letters; raise --max-length", number + 1, max_length_);
    buffer_.erase(0, buffer_.size() - held);
    buffer_.resize(held + kBlock);
    const ssize_t count = bgzf_read(file_.get(), &buffer_[held], kBlock);
    if (count < 0 || file_->errcode != 0)
      refuse_file(path_, "the compressed data ends early or is damaged, after line {}; copy it again", number);
    buffer_.resize(held + count);
    unread_ = buffer_;
    return count > 0;
  }

  Path path_;
  Index max_length_;
  std::unique_ptr<BGZF, int (*)(BGZF*)> file_{nullptr, bgzf_close};
  std::string buffer_;
  /// The end of `buffer_`.
  std::string_view unread_;
};

SequenceReader::SequenceReader(const Path& path, Index max_length)
    : path_(path), lines_(std::make_shared<Lines>(path, max_length)), max_length_(max_length) {
  lines_->skip_blank();
  if (lines_->at_end) refuse_file(path, "the file is empty; it needs FASTA or FASTQ records");
  fastq_ = lines_->text.starts_with('@');
  if (!fastq_ && !lines_->text.starts_with('>')) {
    refuse_file(path, "is not FASTA or FASTQ: line {} should be a title that starts with > or @", lines_->number);
  }
}

void SequenceReader::refuse_record(const Sequence& record, const Message& fault) const {
  refuse_file(path_, "record {} ({}), line {}: {}", records_, record.id.substr(0, 80), lines_->number, fault);
}

void SequenceReader::append_letters(Sequence& record) {
  const std::string_view text = lines_->text;
  const auto start = std::ssize(record.letters);
  record.letters += text;
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  if (std::ranges::count_if(text, is_blank) > 0) {
    record.letters.erase(std::remove_if(record.letters.begin() + start, record.letters.end(), is_blank),
                         record.letters.end());
  }
  if (std::ssize(record.letters) > max_length_) {
    refuse_record(record, say("is above the limit of {} letters; raise --max-length", max_length_));
  }
}

void SequenceReader::read_qualities(Sequence& record) {
  if (lines_->at_end) refuse_record(record, "the data ends early, before the + line; copy the file again");
  // A quality line may start with @, so only their length tells where the qualities end.
  Index last_line = lines_->number;
  while (record.qualities.size() < record.letters.size() && (lines_->advance(), !lines_->at_end)) {
    const bool overran_into_title = !record.qualities.empty() && lines_->text.starts_with('@') &&
                                    record.qualities.size() + lines_->text.size() > record.letters.size();
    if (overran_into_title) break;
    record.qualities += lines_->text;
    last_line = lines_->number;
  }
  if (record.qualities.size() != record.letters.size()) {
    lines_->number = last_line;
    refuse_record(record, fmt::format("has {} letters but {} qualities; the file is cut or damaged, so copy it again",
                                      record.letters.size(), record.qualities.size()));
  }
  lines_->advance();
}

bool SequenceReader::next(Sequence& record) {
  lines_->skip_blank();
  if (lines_->at_end) return false;
  if (fastq_ && !lines_->text.starts_with('@')) refuse_record(record, "is followed by text that is not an @ title");
  ++records_;
  const std::string_view title = trim(lines_->text.substr(1));
  if (title.find('\r') != std::string_view::npos) {
    refuse_file(path_, "its lines end in CR alone; save it with Unix or Windows line endings");
  }
  record.id = title.substr(0, title.find_first_of(" \t"));
  record.description = trim(title.substr(record.id.size()));
  record.letters.clear();
  record.qualities.clear();
  for (lines_->advance(); !lines_->at_end && !lines_->text.starts_with(fastq_ ? '+' : '>'); lines_->advance()) {
    if (!lines_->text.starts_with(';')) append_letters(record);
  }
  if (fastq_) read_qualities(record);
  return true;
}

std::vector<Sequence> read_sequences(const Path& path, Index max_length) {
  SequenceReader reader(path, max_length);
  std::vector<Sequence> records;
  for (Sequence record; reader.next(record);) records.push_back(record);
  return records;
}

bool may_hold_sequences(const Path& path) {
  const std::string head = InputFile(path).head(4096);
  const auto start = head.find_first_not_of("\xef\xbb\xbf \t\r\n");
  return start != std::string::npos && std::string_view(">@;\x1f").find(head[start]) != std::string_view::npos;
}

void write_fasta(const Path& path, const std::vector<Sequence>& records) {
  constexpr std::size_t kWidth = 60;
  OutputFile file(path);
  for (const Sequence& record : records) {
    if (record.id.find_first_of(" \t\r\n") != std::string::npos ||
        record.description.find_first_of("\r\n") != std::string::npos ||
        record.letters.find_first_of(" \t\r\n>;") != std::string::npos) {
      refuse(
          "the record '{}' would not read back as it is: an id has no white space, a description no line break, and "
          "letters neither of those nor > or ;",
          record.id);
    }
    file.write(fmt::format(">{}{}{}\n", record.id, record.description.empty() ? "" : " ", record.description));
    for (std::size_t start = 0; start < record.letters.size(); start += kWidth) {
      file.write(std::string_view(record.letters).substr(start, kWidth));
      file.write("\n");
    }
  }
  file.close();
}

}  // namespace biokern::io

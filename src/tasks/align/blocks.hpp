// Reading a sequence file in blocks of bounded size.
#pragma once

#include <algorithm>

#include "biokern/align.hpp"
#include "biokern/io/sequences.hpp"
#include "io/files.hpp"

namespace biokern::tasks {

/// A block of records ends once it has this many letters.
inline constexpr Index kBlockLetters = Index{128} << 20;

/// Consecutive records of a file, among those in `wanted`. The next block reuses their memory.
class Blocks {
 public:
  Blocks(io::Path path, Index max_length, Range wanted)
      : path_(std::move(path)),
        max_length_(max_length),
        wanted_(wanted),
        reader_(path_, max_length),
        first_(wanted.begin) {
    for (Index i = 0; i <= wanted.begin; ++i) look_ahead();
  }

  /// Replaces the block with the next `count` records, or fewer if they reach `most_letters`, counting `extra` for
  /// each.
  void advance(Index count, Index most_letters, Index extra = 0) {
    first_ += size();
    std::rotate(records_.begin(), records_.begin() + size(), records_.begin() + held_);
    held_ -= size();
    total_ = 0;
    Index taken = 0;
    for (; (taken < held_ || file_has_more_) && taken < count && total_ + taken * extra < most_letters; ++taken) {
      if (taken == held_) hold_next();
      total_ += std::ssize(records_[taken].letters);
    }
    records_.resize(held_);
    letters_.resize(taken);
    for (Index i = 0; i < taken; ++i) letters_[i] = records_[i].letters;
  }

  /// Before the first block: the first records, up to the one that brings their letters to `count`. The views last
  /// until the next call.
  [[nodiscard]] std::vector<std::string_view> leading(Index count) {
    for (Index letters = 0; letters < count && file_has_more_; letters += std::ssize(records_[held_ - 1].letters))
      hold_next();
    std::vector<std::string_view> views;
    views.reserve(held_);
    for (Index i = 0; i < held_; ++i) views.emplace_back(records_[i].letters);
    return views;
  }

  /// Leaves the records beyond `count` for the next block.
  void shorten(Index count) { letters_.resize(count); }

  void rewind() {
    require_rereadable();
    *this = Blocks(path_, max_length_, wanted_);
  }

  void require_rereadable() const {
    if (!is_regular_file(path_))
      io::refuse_file(path_, "is too large for one batch and has to be read again; save it as a file first");
  }

  /// Reads to the end.
  [[nodiscard]] Index count_all() {
    while (has_more()) advance(1024, kBlockLetters);
    return first_ + size();
  }

  [[nodiscard]] const io::Path& path() const { return path_; }
  [[nodiscard]] bool has_more() const { return file_has_more_ || held_ > size(); }
  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] Index size() const { return std::ssize(letters_); }
  [[nodiscard]] Index total_letters() const { return total_; }
  [[nodiscard]] std::span<const io::Sequence> records() const { return {records_.data(), letters_.size()}; }
  [[nodiscard]] align::Sequences letters() const { return letters_; }

 private:
  void look_ahead() { file_has_more_ = records_read_++ < wanted_.end && reader_.next(next_); }

  void hold_next() {
    if (held_ == std::ssize(records_)) records_.emplace_back();
    std::swap(records_[held_++], next_);
    look_ahead();
  }

  io::Path path_;
  Index max_length_;
  Range wanted_;
  io::SequenceReader reader_;
  Index records_read_ = 0;
  io::Sequence next_;
  bool file_has_more_ = false;
  std::vector<io::Sequence> records_;
  /// The block, and the records read beyond it.
  Index held_ = 0;
  std::vector<std::string_view> letters_;
  Index first_;
  Index total_ = 0;
};

}  // namespace biokern::tasks

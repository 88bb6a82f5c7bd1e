// What the batch's process shares with the child process that computes.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

namespace biokern::cli::batch {

enum class Stage : std::uint8_t {
  waiting,
  running,
  /// It ran when the process died or an error other than bad input arose; it has to run alone in a fresh process.
  suspect,
  computed,
  skipped,
  failed,
};

/// In memory that `fork` leaves shared.
class Board {
 public:
  struct Common {
    std::atomic<bool> stop = false;
    /// Why the child gave up, for a fault that is no row's; read once it has ended.
    std::array<char, 2048> fault{};
    bool fault_is_usage = false;
  };

  explicit Board(std::size_t rows);

  [[nodiscard]] Common& common() const { return *common_; }
  [[nodiscard]] std::atomic<Stage>& operator[](std::size_t row) const { return stages_[row]; }
  [[nodiscard]] std::vector<std::size_t> rows_at(Stage stage) const;
  [[nodiscard]] double finished_share() const;

 private:
  std::shared_ptr<Common> common_;
  std::span<std::atomic<Stage>> stages_;
};

}  // namespace biokern::cli::batch

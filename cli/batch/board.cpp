#include "cli/batch/board.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace biokern::cli::batch {

Board::Board(std::size_t rows) {
  const std::size_t bytes = sizeof(Common) + rows * sizeof(std::atomic<Stage>);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  common_.reset(new (memory) Common, [bytes](Common* start) { munmap(start, bytes); });
  stages_ = {reinterpret_cast<std::atomic<Stage>*>(common_.get() + 1), rows};
  std::ranges::uninitialized_fill(stages_, Stage::waiting);
}

std::vector<std::size_t> Board::rows_at(Stage stage) const {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < stages_.size(); ++row) {
    if (stages_[row] == stage) rows.push_back(row);
  }
  return rows;
}

double Board::finished_share() const {
  const auto finished = std::ranges::count_if(stages_, [](Stage stage) { return stage >= Stage::computed; });
  return static_cast<double>(finished) / static_cast<double>(stages_.size());
}

}  // namespace biokern::cli::batch

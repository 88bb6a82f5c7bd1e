// Computing rows side by side. Each worker is a thread with a context of its own, and so its own GPU streams and
// memory; while one computes, others read or write. They share the process, so CUDA starts once.
#pragma once

#include "cli/batch/board.hpp"
#include "cli/batch/store.hpp"

namespace biokern::cli::batch {

struct Job {
  const Store& store;
  /// Those of this shard, numbered as on the board.
  std::vector<const Row*> rows;
  Resources resources;
  /// The cores for all workers together.
  int cores = 1;
  /// The most workers; automatic if 0.
  int workers = 0;
  /// For each row.
  double time_limit_s = 0;
};

/// Takes the rows that are at `stage` to their end, but returns early if asked to stop or once a row becomes a suspect.
///
/// Suspects run one at a time, and whatever then goes wrong is recorded as their failure.
void work(const Job& job, const Board& board, Stage stage);

}  // namespace biokern::cli::batch

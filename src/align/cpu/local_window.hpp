// The local score of one pair, with its rows spread over SIMD lanes and its strips over threads.
#pragma once

#include "align/cpu/scratch.hpp"
#include "align/job.hpp"

namespace biokern::align::cpu {

/// With `banded`, skips the diagonals that provably hold no best alignment. Throws InvalidInput beyond 31 bits.
void score_in_window(Job& job, Pair pair, bool banded, int threads, Scratch& scratch);

}  // namespace biokern::align::cpu

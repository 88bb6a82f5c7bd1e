// The formulas of formulas.hpp on whole rows, with SIMD.
#pragma once

#include "tumor/formulas.hpp"

namespace biokern::tumor {

struct RowKernels {
  /// Widens [low, high] to hold the row.
  void (*range)(const float* row, Index width, float& low, float& high);
  void (*levels)(const float* row, Index width, float low, float scale, Level* out);
  /// Each voxel's index in Census::counts.
  void (*bins)(const Level* levels, const Hint* hints, Index width, std::int32_t* out);
  std::uint64_t (*roughness)(const Level* a, const Level* b, Index width, Window window);
  void (*edges)(const Level* a, const Level* b, Index width, Window window, const Capacity* table, Capacity* out);
  /// `line` is from OddsField::fill_line.
  void (*terminals)(const Level* levels, const Hint* hints, const std::int32_t* line, const RegionTerm& term,
                    Index width, Capacity* out);
};

/// Those for this processor's best instruction set.
[[nodiscard]] RowKernels row_kernels();

}  // namespace biokern::tumor

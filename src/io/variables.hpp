// Choosing one array among those of a MAT or HDF5 file.
#pragma once

#include "biokern/io/read.hpp"

namespace biokern::io {

struct Variable {
  /// With dots after the names of the structs or groups that hold it, and as `data{1}` in a cell.
  std::string name;
  std::vector<Index> shape;
  /// Empty unless it is numeric.
  std::optional<Scalar> scalar;
  /// What it is, if not numeric: "char", "struct" and so on.
  std::string kind;
  bool is_logical = false;
};

/// The position of the numeric, non-empty variable that `options` name.
///
/// Without a name: the only top-level array with two axes above 1, else the only such array at any depth, else the only
/// variable. Of an image and a logical mask, it is the one that the purpose needs. A refusal lists the names, shapes
/// and types.
[[nodiscard]] std::size_t choose_variable(const std::filesystem::path& path, const std::vector<Variable>& variables,
                                          const ReadOptions& options);

/// Those of a file, without their values.
[[nodiscard]] std::vector<Variable> list_mat(const std::filesystem::path& path);
[[nodiscard]] std::vector<Variable> list_hdf5(const std::filesystem::path& path, bool is_matlab);

/// Cells and arrays of structs with more elements, or deeper, are not looked into.
inline constexpr Index kMostElements = 4096;
inline constexpr int kDeepestVariable = 8;

}  // namespace biokern::io

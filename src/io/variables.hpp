// Choosing one array among those of a MAT or HDF5 file.
#pragma once

#include "biokern/io/array.hpp"

namespace biokern::io {

struct Variable {
  /// With dots after the names of the structs or groups that hold it.
  std::string name;
  std::vector<Index> shape;
  /// Empty unless it is numeric.
  std::optional<Scalar> scalar;
  /// What it is, if not numeric: "char", "struct" and so on.
  std::string kind;
};

/// The position of the numeric, non-empty variable named `wanted`.
///
/// Without a name: the only top-level array with two axes above 1, else the only such array at any depth, else the only
/// variable. A refusal lists the names, shapes and types.
[[nodiscard]] std::size_t choose_variable(const std::filesystem::path& path, const std::vector<Variable>& variables,
                                          std::string wanted);

}  // namespace biokern::io

// A study's linear model: a level for each subject and batch, and a change for each group after the first.
#pragma once

#include "biokern/gel/compare.hpp"

namespace biokern::gel {

class Design {
 public:
  struct Fit {
    /// Of each later group against the first.
    std::vector<double> changes;
    /// The mean squares of the groups, once subjects and batches are accounted for, and of the residuals.
    double between = 0;
    double within = 0;
  };

  /// Throws InvalidInput unless the groups can be told apart. `excluded` is as in `Exclusions`.
  explicit Design(const std::vector<Sample>& samples, const std::vector<bool>& excluded = {});

  /// `row` has a value for every sample, tested or not.
  [[nodiscard]] Fit fit(const std::vector<double>& row) const;
  /// Of the residuals; 0 only if each group has one image.
  [[nodiscard]] double freedom() const { return static_cast<double>(tested.size() - basis_.size()); }
  /// Two groups with replicates, and neither subjects nor batches.
  [[nodiscard]] bool is_two_plain_groups() const {
    return basis_.size() == 2 && members[0].size() > 1 && members[1].size() > 1;
  }

  std::vector<std::string> groups;
  /// The samples of each group, and of all.
  std::vector<std::vector<std::size_t>> members;
  std::vector<std::size_t> tested;
  std::vector<Warning> warnings;

 private:
  /// A value for each tested sample.
  using Column = std::vector<double>;
  /// The sheet's `subject` or `batch`.
  struct Factor {
    std::string name;
    std::vector<Column> levels;
  };

  void find_groups(const std::vector<Sample>& samples, const std::vector<bool>& excluded);
  [[nodiscard]] std::vector<Column> levels_of(const std::vector<Sample>& samples, std::string Sample::* member) const;
  [[nodiscard]] std::vector<Factor> factors_of(const std::vector<Sample>& samples);
  /// Makes the basis, and returns whether each group's change adds to it.
  bool span(const std::vector<Factor>& factors);
  /// Takes from `values` their parts along the basis, and returns those.
  std::vector<double> project(Column& values) const;

  std::vector<Column> changes_;
  /// Orthonormal. The last vectors belong to the changes, whose coordinates along them are in `triangle_`.
  std::vector<Column> basis_;
  std::vector<std::vector<double>> triangle_;
};

}  // namespace biokern::gel

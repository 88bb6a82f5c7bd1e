#include "io/variables.hpp"

#include "io/formats.hpp"

namespace biokern::io {
namespace {

bool is_usable(const Variable& variable) { return variable.scalar && std::ranges::count(variable.shape, 0) == 0; }

bool is_matrix(const Variable& variable) {
  return is_usable(variable) && std::ranges::count_if(variable.shape, [](Index size) { return size > 1; }) >= 2;
}

std::string described(const Variable& variable) {
  return fmt::format("{} ({} {})", variable.name, shape_text(variable.shape),
                     variable.scalar ? to_string(*variable.scalar) : variable.kind);
}

std::string contents(std::vector<Variable> variables) {
  std::ranges::stable_partition(variables, is_matrix);
  std::vector<std::string> texts(variables.size());
  std::ranges::transform(variables, texts.begin(), described);
  return texts.empty() ? "nothing" : listing(texts, 12);
}

}  // namespace

std::size_t choose_variable(const Path& path, const std::vector<Variable>& variables, const ReadOptions& options) {
  std::string wanted = options.variable;
  auto chosen = variables.end();
  if (wanted.empty()) {
    const auto is_top_matrix = [](const Variable& v) {
      return is_matrix(v) && v.name.find_first_of(".{") == std::string::npos;
    };
    const auto suits = [&](const Variable& v) {
      return is_top_matrix(v) && v.is_logical == (options.purpose == Purpose::labels);
    };
    const auto take_only = [&](const auto& fits) {
      if (std::ranges::count_if(variables, fits) == 1) chosen = std::ranges::find_if(variables, fits);
    };
    if (variables.size() == 1) chosen = variables.begin();
    take_only(is_matrix);
    take_only(is_top_matrix);
    take_only(suits);
    if (chosen == variables.end()) refuse_file(path, "holds {}; choose an array with --variable", contents(variables));
  } else {
    if (wanted.starts_with('/')) wanted.erase(0, 1);
    std::ranges::replace(wanted, '/', '.');
    chosen = std::ranges::find(variables, wanted, &Variable::name);
    if (chosen == variables.end()) refuse_file(path, "has no variable '{}'; it holds {}", wanted, contents(variables));
  }
  if (!is_usable(*chosen)) {
    refuse_file(path, "{} is empty or not numeric; choose with --variable among {}", described(*chosen),
                contents(variables));
  }
  return static_cast<std::size_t>(chosen - variables.begin());
}

}  // namespace biokern::io

#include "biokern/io/align.hpp"
#include "io/files.hpp"

namespace biokern::io {

void load_matrix(align::Options& options) {
  const Path path = options.matrix;
  if (options.custom_matrix || path.empty() || align::built_in_matrix(options.matrix)) return;
  if (!exists(path) && !path.has_parent_path()) return;
  const InputFile file(path);
  options.custom_matrix = align::parse_matrix(file.head(1 << 20), options.matrix);
}

}  // namespace biokern::io

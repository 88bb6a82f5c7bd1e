#include "tasks/files/convert.hpp"

#include "biokern/io/write.hpp"
#include "io/formats.hpp"
#include "io/grid.hpp"
#include "io/input_watch.hpp"
#include "io/staging.hpp"

namespace biokern::tasks {
namespace {

bool is_below(const io::Path& path, const io::Path& folder) {
  return path.has_relative_path() &&
         (io::same_file(path.parent_path(), folder) || is_below(path.parent_path(), folder));
}

bool is_image(const io::Path& path) {
  if (!is_regular_file(path) || std::filesystem::is_empty(path)) return false;
  return std::ranges::count(std::array{io::Format::dicom, io::Format::png, io::Format::jpeg, io::Format::tiff},
                            io::identify(path)) > 0;
}

}  // namespace

void convert(Context& context, const Source& source, const io::Path& target, const io::ReadOptions& options,
             const io::Header* like) {
  io::StagedFile file(target, {source.path});
  if (is_image(target) && is_below(std::filesystem::canonical(target), source.path))
    io::refuse_file(target, "is an image of the folder that is read; choose another name for the output");
  const io::InputWatch watch([&](const io::Path& input) {
    if (io::same_file(input, target))
      io::refuse_file(target, "is part of the input; choose another name for the output");
  });
  io::Array array = source.read(context, options);
  if (like) {
    if (array.extent() != like->extent() || array.channels != 1) {
      refuse("the array is {} but like is {}; they must be equal", to_string(array.extent()),
             to_string(like->extent()));
    }
    array = io::on_grid_of(*like, array);
  }
  io::write(context, file.path(), array);
  context.check_cancelled();
  file.commit();
}

}  // namespace biokern::tasks

#include "tasks/files/convert.hpp"

#include "biokern/io/write.hpp"
#include "io/staging.hpp"

namespace biokern::tasks {

void convert(Context& context, const Source& source, const io::Path& target, const io::ReadOptions& options,
             const io::Header* like) {
  io::StagedFile file(target, {source.path});
  io::Array array = source.read(context, options);
  if (like) {
    if (array.extent() != like->extent() || array.channels != 1) {
      refuse("the array is {} but like is {}; they must be equal", to_string(array.extent()),
             to_string(like->extent()));
    }
    array = {{.source = array.source, .scalar = array.scalar, .shape = array.shape, .geometry = like->geometry},
             array.storage};
  }
  io::write(context, file.path(), array);
  context.check_cancelled();
  file.commit();
}

}  // namespace biokern::tasks

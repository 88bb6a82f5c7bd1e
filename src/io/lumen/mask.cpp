#include "biokern/io/lumen.hpp"
#include "core/portable.hpp"
#include "io/formats.hpp"

namespace biokern::io {

void write_mask(Context& context, const Path& path, const lumen::Result& result) {
  Header header = as_array(lumen::mask(context, result, {0, 1}));
  header.shape = {result.shape.z, result.shape.y, result.shape.x};
  const std::size_t each = header.frame_bytes();
  write_nifti(context, path, header, [&](std::size_t offset, std::size_t count) {
    const Range frames{static_cast<Index>(offset / each), static_cast<Index>(divide_up(offset + count, each))};
    const auto storage = lumen::mask(context, result, frames).storage();
    return std::shared_ptr<const std::byte>(storage, storage.get() + offset % each);
  });
}

}  // namespace biokern::io

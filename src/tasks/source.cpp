#include "tasks/source.hpp"

#include "core/host_copy.hpp"

namespace biokern::tasks {
namespace {

template <class T>
Loaded<T> owning(io::Header header, Image<T> image) {
  const ImageView<const T> pixels = image;
  return {std::move(header), pixels, std::move(image)};
}

}  // namespace

io::Array Source::read(Context& context, const io::ReadOptions& options) const {
  if (!array) return io::read(context, path, options);
  io::Array dense = *array;
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (!std::is_same_v<View, std::monostate>) dense.storage = host_copy(context, view).storage();
      },
      in_place);
  return io::select(std::move(dense), options);
}

Loaded<float> Source::grey(Context& context, const io::ReadOptions& options) const {
  if (array && array->shape.size() < 2) io::refuse_file(name(), "has one axis or none, but must have rows and columns");
  if (const auto* view = std::get_if<ImageView<const float>>(&in_place)) {
    Loaded<float> loaded{io::select(*array, options), *view};
    loaded.pixels.spacing_mm = loaded.header.geometry.spacing_mm;
    return loaded;
  }
  const io::Array values = read(context, options);
  return owning(values, io::to_grey(context, values));
}

Loaded<std::uint8_t> Source::labels(Context& context, const io::Header& grid, bool resample) const {
  if (const auto* view = std::get_if<ImageView<const std::uint8_t>>(&in_place)) {
    require_same_shape(view->shape, name().string(), grid.extent(), grid.source.string());
    return {*array, *view};
  }
  const io::Array values = read(context, {.resample = resample});
  return owning(values, io::to_labels(context, values, grid, resample));
}

}  // namespace biokern::tasks

#include "tasks/source.hpp"

#include <cmath>

#include "core/host_copy.hpp"

namespace biokern::tasks {
namespace {

template <class T>
Loaded<T> owning(io::Header header, Image<T> image) {
  const ImageView<const T> pixels = image;
  return {std::move(header), pixels, std::move(image)};
}

io::ReadOptions for_measuring(io::ReadOptions options) {
  options.purpose = io::Purpose::measuring;
  return options;
}

bool is_hole(float value) { return !std::isfinite(value); }

}  // namespace

void require_numbers(const Loaded<float>& image, const Box& box) {
  if (image.unfilled.size() == 0) return;
  const Shape shape = image.unfilled.shape();
  Index count = 0;
  std::string first;
  for (Index z = std::max<Index>(box.z.begin, 0); z < std::min(box.z.end, shape.z); ++z) {
    for (Index y = std::max<Index>(box.y.begin, 0); y < std::min(box.y.end, shape.y); ++y) {
      for (Index x = std::max<Index>(box.x.begin, 0); x < std::min(box.x.end, shape.x); ++x) {
        if (is_hole(image.unfilled(x, y, z)) && count++ == 0) first = fmt::format("x={}, y={}, z={}", x, y, z);
      }
    }
  }
  if (count == 0) return;
  io::refuse_file(image.header.source,
                  "has {} NaN or infinite values within {}, the first at {}; replace them, or leave them outside",
                  count, to_string(box), first);
}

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
  const io::Array values = read(context, for_measuring(options));
  return owning(values, io::to_grey(context, values));
}

Loaded<float> Source::grey_with_holes(Context& context, const io::ReadOptions& options) const {
  const auto* view = std::get_if<ImageView<const float>>(&in_place);
  const auto has_holes = [&] {
    for (Index row = 0; row < view->shape.y * view->shape.z; ++row) {
      if (std::ranges::any_of(std::span(&(*view)(0, row % view->shape.y, row / view->shape.y), view->shape.x), is_hole))
        return true;
    }
    return false;
  };
  if ((array && array->shape.size() < 2) ||
      (view && (view->memory == Memory::device || view->shape.size() == 0 || !has_holes())))
    return grey(context, options);
  io::Array values = read(context, for_measuring(options));
  const bool may_have_holes =
      values.channels == 1 && (values.scalar == io::Scalar::f32 || values.scalar == io::Scalar::f64);
  const io::Header header = values;
  if (may_have_holes) values = io::to_scalar(context, values, io::Scalar::f32);
  if (!may_have_holes || std::ranges::none_of(values.values<float>(), is_hole))
    return owning(header, io::to_grey(context, values));

  io::require_volume(values);
  Loaded<float> loaded = owning(header, Image<float>::copy_of(values.image<float>()));
  loaded.unfilled = values.image<float>();
  float lowest = 0;
  for (const float value : loaded.unfilled) lowest = is_hole(value) ? lowest : std::min(lowest, value);
  if (!header.padding) loaded.header.padding = std::nextafter(lowest - 1, -INFINITY);
  std::ranges::replace_if(loaded.storage, is_hole, static_cast<float>(*loaded.header.padding));
  return loaded;
}

Loaded<std::uint8_t> Source::labels(Context& context, const io::Header& grid, bool resample) const {
  if (const auto* view = std::get_if<ImageView<const std::uint8_t>>(&in_place)) {
    require_same_shape(view->shape, name().string(), grid.extent(), grid.source.string());
    return {*array, *view};
  }
  const io::Array values = read(context, {.resample = resample, .purpose = io::Purpose::labels});
  return owning(values, io::to_labels(context, values, grid, resample));
}

}  // namespace biokern::tasks

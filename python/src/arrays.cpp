#include "python/src/arrays.hpp"

#include "core/fail.hpp"
#include "io/formats.hpp"
#include "python/src/values.hpp"

namespace biokern::python {
namespace {

nb::dlpack::dtype dtype_of(io::Scalar scalar) {
  if (io::is_complex(scalar)) {
    return {static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex), static_cast<std::uint8_t>(8 * size_of(scalar)),
            1};
  }
  return io::with_type(scalar,
                       []<class T>(T) { return nb::dtype<std::conditional_t<std::is_arithmetic_v<T>, T, int>>(); });
}

io::Scalar scalar_of(nb::dlpack::dtype dtype) {
  for (int i = 0; i <= static_cast<int>(io::Scalar::c128); ++i) {
    if (dtype_of(static_cast<io::Scalar>(i)) == dtype) return static_cast<io::Scalar>(i);
  }
  throw nb::type_error("the array's type has no equal in a file");
}

/// Whether the elements of each row are adjacent, and rows and slices follow each other without overlap. Colours, and
/// whatever lies on the GPU, must have no gaps at all.
bool is_viewable(const Strided& layout, bool allows_gaps) {
  Index least = 1;
  for (int axis = 3; axis >= 0; --axis) {
    if (layout.shape[axis] == 1) continue;
    if (allows_gaps && axis < 3 ? layout.strides[axis] < least : layout.strides[axis] != least) return false;
    least = layout.strides[axis] * layout.shape[axis];
  }
  return true;
}

/// Keeps an exported block from the pool for as long as Python holds it.
struct Export {
  std::shared_ptr<std::byte> storage;
  std::optional<int> gpu;

  static void release(void* pointer) noexcept {
    const std::unique_ptr<Export> self(static_cast<Export*>(pointer));
    if (!self->gpu) return;
    // DLPack does not say which streams still use the block, and the pool would hand it out again at once.
    const nb::gil_scoped_release no_gil;
    finish_all_gpu_work(*self->gpu);
  }
};

nb::tuple point(const Vector3& v) { return nb::make_tuple(v[0], v[1], v[2]); }

using PolarTuple = std::tuple<double, std::vector<double>, double, bool>;
using FormsTuple = std::tuple<int, int, SpacingTuple, Vector3, std::array<Vector3, 3>>;

/// A list of the header that has an entry for each frame, or none.
template <class T>
std::vector<T> for_frames(nb::handle header, const char* name, Index frames) {
  auto values = field<std::vector<T>>(header, name);
  if (!values.empty() && std::ssize(values) != frames) refuse("the header's {} are for other frames", name);
  return values;
}

}  // namespace

Spacing spacing_of(const SpacingTuple& spacing) {
  const auto [z, y, x] = spacing;
  return {x, y, z};
}

SpacingTuple to_tuple(const Spacing& spacing) { return {spacing.z, spacing.y, spacing.x}; }

Shape shape_of(const std::vector<Index>& shape) { return io::Header{.shape = shape}.extent(); }

Pixels::Pixels(Worker& worker, const AnyArray& array, Element element, std::string_view name)
    : array_(array),
      layout_{array.data(), array.dtype().code, array.dtype().bits},
      scalar_(std::array{io::Scalar::u8, io::Scalar::i32, io::Scalar::f32}.at(static_cast<std::size_t>(element))),
      memory_(array.device_type() == nb::device::cpu::value ? Memory::host : Memory::device) {
  if (rank() > 4) refuse("{} has {} axes, which is too many", name, rank());
  std::copy_n(array.shape_ptr(), rank(), layout_.shape.end() - rank());
  std::copy_n(array.stride_ptr(), rank(), layout_.strides.end() - rank());
  const bool fits = array.dtype() == dtype_of(scalar_);
  if (memory_ == Memory::host) {
    if (!fits || (array.size() > 0 && !is_viewable(layout_, true)))
      throw nb::buffer_error("the array needs converting");
    return;
  }
  // Kernels load several elements at once.
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(array.data()) % 16 == 0;
  worker.perform([&] {
    finish_gpu_work(worker.context);
    if (fits && is_aligned && is_viewable(layout_, false)) return;
    converted_ = convert_on_gpu(worker.context, layout_, element);
    if (!converted_)
      refuse("{} holds values that {} cannot hold; they must be whole numbers within its range", name,
             to_string(scalar_));
    layout_.data = converted_.get();
  });
}

Shape Pixels::extent(bool is_colour) const {
  const auto [a, b, c, d] = layout_.shape;
  return is_colour ? Shape{c, b, a} : Shape{d, c, a * b};
}

nb::any share(std::shared_ptr<std::byte> storage, io::Scalar scalar, const std::vector<Index>& shape,
              const Context* context) {
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  void* data = storage.get();
  const auto gpu = context ? std::optional(context->requested_device().index) : std::nullopt;
  const nb::capsule owner(new Export{std::move(storage), gpu}, Export::release);
  if (!gpu)
    return to_python(nb::ndarray<nb::numpy>(data, sizes.size(), sizes.data(), owner, nullptr, dtype_of(scalar)));
  return to_python(nb::ndarray<nb::array_api>(data, sizes.size(), sizes.data(), owner, nullptr, dtype_of(scalar),
                                              nb::device::cuda::value, *gpu));
}

Geometry geometry_of(nb::handle header) {
  Geometry geometry{spacing_of(field<SpacingTuple>(header, "spacing"))};
  if (const auto origin = field<std::optional<Vector3>>(header, "origin")) {
    const auto [z, y, x] = field<std::array<Vector3, 3>>(header, "directions");
    geometry.placement = Placement{*origin, {x, y, z}};
  }
  return geometry;
}

io::Header header_of(nb::handle header, io::Scalar scalar, std::vector<Index> shape) {
  if (header.is_none()) return {.scalar = scalar, .shape = std::move(shape)};
  const bool is_colour = field<bool>(header, "colour");
  if (is_colour) {
    if (shape.empty() || shape.back() != 3) refuse("the header says colour, but the array's last axis is not 3 long");
    shape.pop_back();
  }
  io::Header facts{.source = field<io::Path>(header, "source"),
                   .format = field<std::string>(header, "format"),
                   .scalar = scalar,
                   .shape = std::move(shape),
                   .channels = is_colour ? 3 : 1,
                   .geometry = geometry_of(header),
                   .white_is_zero = field<bool>(header, "white_is_zero"),
                   .padding = field<std::optional<double>>(header, "padding"),
                   .ceiling = field<std::optional<double>>(header, "ceiling"),
                   .sampling_rate_hz = field<std::optional<double>>(header, "sampling_rate")};
  if (const auto polar = field<std::optional<PolarTuple>>(header, "polar")) {
    const auto& [sample_spacing_mm, depth_offset, first_line_degrees, clockwise] = *polar;
    if (std::ssize(depth_offset) != facts.extent().z) refuse("the header's polar calibration is for other frames");
    facts.polar = io::PolarScan{sample_spacing_mm,
                                depth_offset,
                                first_line_degrees,
                                clockwise,
                                for_frames<Index>(header, "seams", facts.extent().z),
                                for_frames<Index>(header, "lines", facts.extent().z)};
  }
  facts.motion.positions_mm = for_frames<double>(header, "positions", facts.extent().z);
  if (const auto moving = field<std::optional<std::tuple<Index, Index>>>(header, "moving"))
    facts.motion.frames = Range{std::get<0>(*moving), std::get<1>(*moving)};
  facts.linear_intensity = field<bool>(header, "linear");
  facts.burned_in_text = field<bool>(header, "burned_in_text");
  facts.volume_kind = field<std::string>(header, "volumes");
  if (const auto forms = field<std::optional<FormsTuple>>(header, "nifti_forms")) {
    const auto& [sform_code, qform_code, spacing, origin, axes] = *forms;
    facts.nifti = {sform_code, qform_code, {spacing_of(spacing), Placement{origin, axes}}};
  }
  return facts;
}

io::Array array_of(nb::handle values, nb::handle header) {
  const auto dense = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(values, false);
  return {header_of(header, scalar_of(dense.dtype()), {dense.shape_ptr(), dense.shape_ptr() + dense.ndim()}),
          {std::shared_ptr<void>(), static_cast<std::byte*>(const_cast<void*>(dense.data()))}};
}

nb::dict to_dict(const Geometry& geometry) {
  nb::dict header;
  if (geometry.spacing_mm != Spacing{}) header["spacing"] = to_tuple(geometry.spacing_mm);
  if (const auto& placement = geometry.placement) {
    header["origin"] = point(placement->origin_mm);
    header["directions"] =
        nb::make_tuple(point(placement->axes[2]), point(placement->axes[1]), point(placement->axes[0]));
  }
  return header;
}

nb::any share(const io::Array& array) {
  const nb::dict header = to_dict(array.geometry);
  header["source"] = array.source;
  header["format"] = array.format;
  header["sampling_rate"] = array.sampling_rate_hz;
  header["colour"] = array.channels == 3;
  header["white_is_zero"] = array.white_is_zero;
  header["padding"] = array.padding;
  header["ceiling"] = array.ceiling;
  if (const auto& polar = array.polar) {
    header["polar"] =
        PolarTuple{polar->sample_spacing_mm, polar->depth_offset, polar->first_line_degrees, polar->clockwise};
    header["seams"] = nb::tuple(to_python(polar->seam));
    header["lines"] = nb::tuple(to_python(polar->lines));
  }
  header["positions"] = nb::tuple(to_python(array.motion.positions_mm));
  if (const auto& moving = array.motion.frames) header["moving"] = nb::make_tuple(moving->begin, moving->end);
  header["linear"] = array.linear_intensity;
  header["burned_in_text"] = array.burned_in_text;
  header["volumes"] = array.volume_kind;
  if (const auto& forms = array.nifti) {
    const auto& [origin, axes] = *forms->qform.placement;
    header["nifti_forms"] = pack(forms->sform_code, forms->qform_code, to_tuple(forms->qform.spacing_mm), point(origin),
                                 pack(point(axes[0]), point(axes[1]), point(axes[2])));
  }
  return pack(share(array.storage, array.scalar, io::full_shape(array)), header);
}

}  // namespace biokern::python

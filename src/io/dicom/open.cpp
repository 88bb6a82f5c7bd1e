// DICOM files as one array of rescaled values.
#include <cmath>
#include <cstring>

#include "core/parallel.hpp"
#include "io/dicom/fields.hpp"
#include "io/dicom/stack.hpp"
#include "io/formats.hpp"

namespace biokern::io {
namespace {

using dicom::Slice;
using dicom::Stack;

bool is_rescaled(const Slice& slice) {
  return slice.instance->header.channels == 1 && (slice.frame->slope != 1 || slice.frame->intercept != 0);
}

double rescaled(const Slice& slice, double stored) {
  return is_rescaled(slice) ? stored * slice.frame->slope + slice.frame->intercept : stored;
}

/// The narrowest type that holds every rescaled value without rounding.
Scalar result_type(const Stack& stack) {
  if (std::ranges::none_of(stack.slices, is_rescaled)) return stack.slices[0].instance->header.scalar;
  double low = 0;
  double high = 0;
  for (const Slice& slice : stack.slices) {
    const auto& [slope, intercept] = std::tie(slice.frame->slope, slice.frame->intercept);
    const dicom::Encoding& encoding = slice.instance->encoding;
    if (slope != std::floor(slope) || intercept != std::floor(intercept) || encoding.stored >= Scalar::f32)
      return Scalar::f64;
    const bool has_table = !encoding.modality_table.empty();
    const double values = std::exp2(has_table ? 16 : encoding.bits_stored);
    const double least = encoding.is_signed && !has_table ? -values / 2 : 0;
    for (const double stored : {least, least + values - 1, slice.instance->header.padding.value_or(0)}) {
      low = std::min(low, stored * slope + intercept);
      high = std::max(high, stored * slope + intercept);
    }
  }
  return low >= -0x1p15 && high < 0x1p15 ? Scalar::i16 : low >= -0x1p31 && high < 0x1p31 ? Scalar::i32 : Scalar::f64;
}

/// Padding takes one value on every slice, whatever the slice's own rescale.
template <class Target>
void rescale(const Slice& slice, const std::byte* stored, const Header& result, std::byte* target) {
  const Header& header = slice.instance->header;
  const double padding = header.padding.value_or(NAN);
  const double result_padding = result.padding.value_or(rescaled(slice, padding));
  with_type(header.scalar, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T> || sizeof(T) <= 4) {
      const auto* values = reinterpret_cast<const T*>(stored);
      std::transform(values, values + result.extent().x * result.extent().y, reinterpret_cast<Target*>(target),
                     [&, slope = slice.frame->slope, intercept = slice.frame->intercept](double value) {
                       return static_cast<Target>(value == padding ? result_padding : value * slope + intercept);
                     });
    }
  });
}

void decode_slice(Context& context, const Slice& slice, const Header& result, std::byte* target) {
  const Header& header = slice.instance->header;
  if (!is_rescaled(slice) && header.scalar == result.scalar) {
    decode_frame(*slice.instance, *slice.frame, target);
    return;
  }
  const auto stored = context.allocate(header.frame_bytes());
  decode_frame(*slice.instance, *slice.frame, stored.get());
  (result.scalar == Scalar::i16   ? rescale<std::int16_t>
   : result.scalar == Scalar::i32 ? rescale<std::int32_t>
                                  : rescale<double>)(slice, stored.get(), result, target);
}

Header header_of(const Path& source, const Stack& stack) {
  const Slice& first = stack.slices.front();
  Header header = first.instance->header;
  header.format = source == header.source ? "DICOM" : "DICOM series";
  header.source = source;
  header.scalar = result_type(stack);
  header.geometry = stack.geometry;
  if (header.padding) header.padding = rescaled(first, *header.padding);
  if (header.ceiling) header.ceiling = rescaled(first, *header.ceiling);
  if (header.polar) add_polar_frames(stack, header);
  add_motion(stack, header);
  header.burned_in_text =
      std::ranges::any_of(stack.slices, [](const Slice& slice) { return slice.instance->header.burned_in_text; });
  const Index frames = std::ssize(stack.slices);
  if (frames > 1) header.shape.insert(header.shape.begin(), frames / stack.volumes);
  if (stack.volumes > 1) header.shape.insert(header.shape.begin(), stack.volumes);
  return header;
}

}  // namespace

bool is_dicom_image(const Path& path) {
  const dicom::File file = dicom::parse_file(path);
  return file.pixels && file.top.text(dicom::Tag::modality) != "SEG";
}

Decoder open_dicom(Context& context, const Path& source, const std::vector<Path>& files, const ReadOptions& options) {
  std::vector<dicom::Instance> instances(files.size());
  parallel_tasks(context, std::ssize(files),
                 [&](Index i, int /*worker*/) { instances[i] = dicom::read_instance(context, files[i], options); });
  std::vector<dicom::Instance> series = dicom::choose_series(context, source, std::move(instances), options);
  const bool is_chosen = dicom::choose_acquisition(source, series, options);
  const Stack stack = dicom::arrange(source, std::move(series), options);
  const Header header = header_of(source, stack);
  const auto decode = [slices = stack.slices, header](Context& caller, Range frames, std::byte* target) {
    parallel_tasks(caller, frames.size(), [&](Index i, int /*worker*/) {
      decode_slice(caller, slices[frames.begin + i], header, target + i * header.frame_bytes());
      caller.progress("reading", static_cast<double>(frames.begin + i) / static_cast<double>(slices.size()));
    });
  };
  if (!stack.sheared && !stack.uneven) return {header, decode, nullptr, is_chosen};
  const Array stored = allocate_array(context, header, options);
  decode(context, {0, header.extent().z}, stored.storage.get());
  const Array even = dicom::regrid(context, stored, stack, options);
  return {even, nullptr, even.storage, is_chosen};
}

}  // namespace biokern::io

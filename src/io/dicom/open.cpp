// DICOM files as one array of rescaled values.
#include <cmath>
#include <cstring>

#include "core/parallel.hpp"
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
  double largest = 0;
  for (const Slice& slice : stack.slices) {
    const auto& [slope, intercept] = std::tie(slice.frame->slope, slice.frame->intercept);
    if (slope != std::floor(slope) || intercept != std::floor(intercept)) return Scalar::f64;
    largest =
        std::max(largest, std::abs(slope) * std::exp2(slice.instance->encoding.bits_stored) + std::abs(intercept));
  }
  return largest < 0x1p15 ? Scalar::i16 : largest < 0x1p31 ? Scalar::i32 : Scalar::f64;
}

/// Padding takes one value on every slice, whatever the slice's own rescale.
template <class Target>
void rescale(const Slice& slice, const std::byte* stored, const Header& result, std::byte* target) {
  const Header& header = slice.instance->header;
  const double padding = header.padding.value_or(NAN);
  const double result_padding = result.padding.value_or(rescaled(slice, padding));
  with_type(header.scalar, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= 4) {
      const auto* values = reinterpret_cast<const T*>(stored);
      std::transform(values, values + result.extent().x * result.extent().y, reinterpret_cast<Target*>(target),
                     [&, slope = slice.frame->slope, intercept = slice.frame->intercept](double value) {
                       return static_cast<Target>(value == padding ? result_padding : value * slope + intercept);
                     });
    }
  });
}

/// Spreads a polar frame's real A-lines, the nearest for each, over the first `lines` rows.
void even_out_lines(const Slice& slice, Index lines, std::byte* frame) {
  const Header& header = slice.instance->header;
  const Index real = header.shape[0] - slice.frame->padded_lines;
  const std::size_t line_bytes = header.frame_bytes() / header.shape[0];
  for (Index y = 0; y < lines && real != lines; ++y) {
    std::memmove(frame + y * line_bytes, frame + (y * real + lines / 2) / lines * line_bytes, line_bytes);
  }
}

void decode_slice(Context& context, const Slice& slice, const Header& result, std::byte* target) {
  const Header& header = slice.instance->header;
  const bool plain = !is_rescaled(slice) && header.scalar == result.scalar;
  if (plain && !header.polar) {
    decode_frame(*slice.instance, *slice.frame, target);
    return;
  }
  const auto stored = context.allocate(header.frame_bytes());
  decode_frame(*slice.instance, *slice.frame, stored.get());
  if (header.polar) even_out_lines(slice, result.extent().y, stored.get());
  if (plain) {
    std::memcpy(target, stored.get(), result.frame_bytes());
  } else {
    (result.scalar == Scalar::i16   ? rescale<std::int16_t>
     : result.scalar == Scalar::i32 ? rescale<std::int32_t>
                                    : rescale<double>)(slice, stored.get(), result, target);
  }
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
  if (header.polar) {
    header.polar->depth_offset.clear();
    Index padded = 0;
    for (const Slice& slice : stack.slices) {
      const auto& own = slice.instance->header.polar;
      header.polar->depth_offset.push_back(own ? own->depth_offset.at(slice.frame - slice.instance->frames.data()) : 0);
      padded = std::max(padded, slice.frame->padded_lines);
    }
    header.shape[0] -= padded;
    header.geometry.spacing_mm.x = header.geometry.spacing_mm.y = std::nullopt;
  }
  const Index frames = std::ssize(stack.slices);
  if (frames > 1) header.shape.insert(header.shape.begin(), frames / stack.volumes);
  if (stack.volumes > 1) header.shape.insert(header.shape.begin(), stack.volumes);
  return header;
}

}  // namespace

Decoder open_dicom(Context& context, const Path& source, const std::vector<Path>& files, const ReadOptions& options) {
  std::vector<dicom::Instance> instances(files.size());
  parallel_tasks(context, std::ssize(files),
                 [&](Index i, int /*worker*/) { instances[i] = dicom::read_instance(context, files[i]); });
  const Stack stack =
      dicom::arrange(source, dicom::choose_series(context, source, std::move(instances), options), options);
  const Header header = header_of(source, stack);
  const auto decode = [slices = stack.slices, header](Context& caller, Range frames, std::byte* target) {
    parallel_tasks(caller, frames.size(), [&](Index i, int /*worker*/) {
      decode_slice(caller, slices[frames.begin + i], header, target + i * header.frame_bytes());
      caller.progress("reading", static_cast<double>(frames.begin + i) / static_cast<double>(slices.size()));
    });
  };
  if (!stack.sheared && !stack.uneven) return {header, decode};
  const Array stored = allocate_array(context, header, options);
  decode(context, {0, header.extent().z}, stored.storage.get());
  return decoded(dicom::regrid(context, stored, stack, options));
}

}  // namespace biokern::io

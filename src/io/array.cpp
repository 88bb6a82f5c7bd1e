#include "biokern/io/array.hpp"

#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "io/formats.hpp"

namespace biokern::io {
namespace {

constexpr Index kGrain = Index{1} << 17;

template <class To, class From>
To converted(From value) {
  if constexpr (!std::is_arithmetic_v<To>) {
    if constexpr (std::is_arithmetic_v<From>) {
      return {static_cast<typename To::value_type>(value)};
    } else {
      return static_cast<To>(value);
    }
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (!(value > static_cast<From>(std::numeric_limits<To>::min()))) return std::numeric_limits<To>::min();
    if (value >= static_cast<From>(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
    return static_cast<To>(std::nearbyint(value));
  } else if constexpr (std::is_integral_v<To>) {
    if (std::cmp_less(value, std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
    return std::cmp_greater(value, std::numeric_limits<To>::max()) ? std::numeric_limits<To>::max()
                                                                   : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

/// Converts the elements in `part`.
using Converter = void (*)(const std::byte* source, std::byte* target, Range part);

/// Null from a complex type to a real one.
Converter converter(Scalar from, Scalar to) {
  return with_type(from, [&]<class From>(From) {
    return with_type(to, []<class To>(To) -> Converter {
      if constexpr (std::is_arithmetic_v<To> && !std::is_arithmetic_v<From>) {
        return nullptr;
      } else {
        return [](const std::byte* source, std::byte* target, Range part) {
          const auto* values = reinterpret_cast<const From*>(source);
          std::transform(values + part.begin, values + part.end, reinterpret_cast<To*>(target) + part.begin,
                         [](From value) { return converted<To>(value); });
        };
      }
    });
  });
}

}  // namespace

std::string to_string(Scalar scalar) {
  constexpr std::array kNames{"uint8",  "int8",  "uint16",  "int16",   "uint32",    "int32",
                              "uint64", "int64", "float32", "float64", "complex64", "complex128"};
  return kNames.at(static_cast<std::size_t>(scalar));
}

std::size_t size_of(Scalar scalar) {
  return with_type(scalar, [](auto zero) { return sizeof zero; });
}

Shape Header::extent() const {
  const auto rank = std::ssize(shape);
  return {rank > 0 ? shape[rank - 1] : 1, rank > 1 ? shape[rank - 2] : 1,
          rank > 2 ? std::reduce(shape.begin(), shape.end() - 2, Index{1}, std::multiplies()) : 1};
}

std::size_t Header::frame_bytes() const {
  return static_cast<std::size_t>(extent().x * extent().y * channels) * size_of(scalar);
}

void require_volume(const Header& header) {
  const Index rank = std::ssize(header.shape);
  const Index volumes =
      rank > volume_rank(header)
          ? std::reduce(header.shape.begin(), header.shape.end() - volume_rank(header), Index{1}, std::multiplies())
          : 1;
  if (volumes <= 1) return;
  if (!header.volume_kind.empty()) {
    refuse_file(header.source, "has {} {} ({}) but one is needed; choose it with --volume, from 0 to {}", volumes,
                header.volume_kind, shape_text(header.shape), volumes - 1);
  }
  refuse_file(header.source, "is {}-D ({}) but one volume is needed; choose it with --volume, from 0 to {}", rank,
              shape_text(header.shape), volumes - 1);
}

Array to_scalar(Context& context, const Array& array, Scalar scalar) {
  if (scalar == array.scalar) return array;
  const Converter convert = converter(array.scalar, scalar);
  if (!convert) refuse_file(array.source, "holds complex values but real ones are needed; save a real array");
  Array result = array;
  result.scalar = scalar;
  result.storage = context.allocate(result.bytes());
  parallel_for(context, array.extent().size() * array.channels, kGrain,
               [&](Range part) { convert(array.storage.get(), result.storage.get(), part); });
  return result;
}

Image<float> to_grey(Context& context, const Array& array) {
  require_volume(array);
  const Array floats = to_scalar(context, array, Scalar::f32);
  Image<float> grey = floats.image<float>();
  if (array.channels == 3) {
    const float* colours = grey.data();
    grey = Image<float>(context, array.extent());
    grey.spacing_mm = array.geometry.spacing_mm;
    parallel_for(context, grey.size(), kGrain, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) {
        // Relative to green, so that a grey pixel keeps its value exactly.
        const float green = colours[3 * i + 1];
        grey[i] = green + 0.299F * (colours[3 * i] - green) + 0.114F * (colours[3 * i + 2] - green);
      }
    });
  }
  if (array.scalar >= Scalar::f32) require_finite(grey, array.source.empty() ? "the array" : array.source.string());
  return grey;
}

}  // namespace biokern::io

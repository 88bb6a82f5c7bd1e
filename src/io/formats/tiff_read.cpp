// TIFF pictures and stacks, with ImageJ's calibration and Molecular Dynamics' .gel encoding.
#include <map>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff_file.hpp"
#include "io/layout.hpp"

namespace biokern::io {
namespace {

/// Read without mapping, which would turn a shrinking file into a crash.
constexpr const char* kMode = "rm";

/// value = stored * scale, or stored² * scale.
struct GelEncoding {
  bool squared = false;
  double scale = 1;
};

/// The first value of a tag that libtiff does not know.
std::optional<double> private_tag(const TiffFile& file, std::uint32_t id) {
  const TIFFField* field = TIFFFindField(file.get(), id, TIFF_ANY);
  std::uint32_t count = 0;
  void* values = nullptr;
  if (!field || TIFFGetField(file.get(), id, &count, &values) == 0 || count == 0) return std::nullopt;
  const int size = TIFFFieldSetGetSize(field);
  switch (TIFFFieldDataType(field)) {
    case TIFF_SHORT:
      return *static_cast<std::uint16_t*>(values);
    case TIFF_LONG:
      return *static_cast<std::uint32_t*>(values);
    case TIFF_RATIONAL:
      return size == 8 ? *static_cast<double*>(values) : *static_cast<float*>(values);
    default:
      return std::nullopt;
  }
}

std::optional<GelEncoding> gel_encoding(const TiffFile& file) {
  const auto form = private_tag(file, 33445);
  if (form != 2 && form != 128) return std::nullopt;
  return GelEncoding{form == 2, private_tag(file, 33446).value_or(1)};
}

Array linear_gel(Context& context, const Array& stored, GelEncoding encoding) {
  const auto linear = [&](double value) { return value * (encoding.squared ? value : 1) * encoding.scale; };
  Array array = to_scalar(context, stored, Scalar::f32);
  for (float& value : array.values<float>()) value = static_cast<float>(linear(value));
  array.format = encoding.squared ? "TIFF (.gel, square-root encoded)" : "TIFF (.gel)";
  array.ceiling = static_cast<float>(linear(stored.scalar == Scalar::u8 ? 255 : 65535));
  return array;
}

/// The "key=value" lines that ImageJ keeps in the description; empty for other files.
std::map<std::string, std::string> imagej_fields(const TiffFile& file) {
  const char* description = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  std::map<std::string, std::string> fields;
  if (!description || !std::string_view(description).starts_with("ImageJ=")) return fields;
  for (const std::string_view line : split(description, '\n')) {
    if (const auto sides = split(line, '='); sides.size() == 2) fields.emplace(sides[0], sides[1]);
  }
  return fields;
}

Spacing spacing_of(const TiffFile& file, std::map<std::string, std::string> imagej) {
  static const std::map<std::string, double> millimetres{
      {"nm", 1e-6},    {"micron", 1e-3}, {"microns", 1e-3}, {"um", 1e-3}, {"\\u00B5m", 1e-3}, {"µm", 1e-3},
      {"\xb5m", 1e-3}, {"mm", 1},        {"cm", 10},        {"m", 1e3},   {"meter", 1e3}};
  const double x = file.tag<float>(TIFFTAG_XRESOLUTION);
  const double y = file.tag<float>(TIFFTAG_YRESOLUTION);
  if (const auto unit = millimetres.find(imagej["unit"]); unit != millimetres.end() && x > 0 && y > 0) {
    const auto step = to_number(imagej["spacing"]);
    return {unit->second / x, unit->second / y, step > 0 ? std::optional(*step * unit->second) : std::nullopt};
  }
  const auto unit = file.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  const double to_dpi = unit == RESUNIT_INCH ? 1 : unit == RESUNIT_CENTIMETER ? 2.54 : 0;
  return {spacing_from_dpi(x * to_dpi), spacing_from_dpi(y * to_dpi)};
}

struct Pages {
  std::vector<std::uint64_t> offsets;
  std::optional<GelEncoding> gel;
};

/// The pages from the current one on, without thumbnails. All must be like `first`.
Pages list_pages(const TiffFile& file, const Header& first) {
  Pages pages{{TIFFCurrentDirOffset(file.get())}, gel_encoding(file)};
  while (TIFFLastDirectory(file.get()) == 0) {
    if (TIFFReadDirectory(file.get()) == 0) {
      // A .gel file may keep its tags in a directory without an image, which libtiff reads only as a custom one.
      const bool readable = TIFFReadEXIFDirectory(file.get(), TIFFCurrentDirOffset(file.get())) != 0;
      if (readable && !pages.gel) pages.gel = gel_encoding(file);
      file.check(readable && pages.gel);
      break;
    }
    if (!pages.gel) pages.gel = gel_encoding(file);
    if (pages.gel || (file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
    const Header page = file.page_header();
    if (full_shape(page) != full_shape(first) || page.scalar != first.scalar) {
      refuse_file(first.source, "page {} is {} {} but page 0 is {} {}; save the pages as separate files",
                  pages.offsets.size(), shape_text(full_shape(page)), to_string(page.scalar),
                  shape_text(full_shape(first)), to_string(first.scalar));
    }
    pages.offsets.push_back(TIFFCurrentDirOffset(file.get()));
  }
  return pages;
}

/// The axes before y and x: ImageJ's time, slice and channel where they account for `frames`.
std::vector<Index> leading_axes(std::map<std::string, std::string> imagej, Index frames) {
  std::vector<Index> axes;
  Index rest = frames;
  for (const char* name : {"frames", "slices", "channels"}) {
    const Index size = to_integer(imagej[name]).value_or(1);
    if (size > 1) axes.push_back(size);
    rest = size > 0 && rest % size == 0 ? rest / size : 0;
  }
  return rest == 1 ? axes : frames > 1 ? std::vector{frames} : std::vector<Index>{};
}

/// ImageJ stores a large stack as one directory, with the other frames straight after the first.
Decoder contiguous_stack(const TiffFile& file, const Header& header) {
  const InputFile input(header.source);
  const std::uint64_t offset = TIFFGetStrileOffset(file.get(), 0);
  if (file.tag<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE) {
    refuse_file(header.source, "is a one-directory ImageJ stack with compression or a palette; save it as plain grey");
  }
  input.require(offset, header.bytes());
  return {header, [=, swapped = TIFFIsByteSwapped(file.get()) != 0](Context&, Range frames, std::byte* target) {
            input.read(offset + frames.begin * header.frame_bytes(), frames.size() * header.frame_bytes(), target);
            if (swapped) swap_bytes(target, frames.size() * header.frame_bytes(), header.scalar);
          }};
}

}  // namespace

Decoder open_tiff(Context& context, const Path& path, const ReadOptions& options) {
  const TiffFile file(path, kMode);
  file.check(file.get() != nullptr);
  Header header = file.page_header();
  auto imagej = imagej_fields(file);
  header.geometry.spacing_mm = spacing_of(file, imagej);
  const int orientation = file.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
  const int compression = file.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  const std::size_t stored_bytes = TIFFScanlineSize64(file.get()) * header.shape[0];
  const Pages pages = list_pages(file, header);
  const Index frames = std::max(std::ssize(pages.offsets), to_integer(imagej["images"]).value_or(1));
  const std::vector<Index> leading = leading_axes(imagej, frames);
  header.shape.insert(header.shape.begin(), leading.begin(), leading.end());
  check_size(header, options);
  // These encodings shrink nothing below a 4,096th, so a smaller file cannot hold what its header says.
  constexpr std::array kBounded{COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                                COMPRESSION_PACKBITS};
  if (std::ranges::count(kBounded, compression) > 0) InputFile(path).require(0, stored_bytes * frames / 4096);
  if (frames > std::ssize(pages.offsets)) {
    if (pages.offsets.size() > 1) refuse_truncated(path);
    return contiguous_stack(file, header);
  }

  const auto decode = [path, pages, bytes = header.frame_bytes()](Context& caller, Range wanted, std::byte* target) {
    std::vector<std::optional<TiffFile>> handles(caller.threads());
    parallel_tasks(caller, wanted.size(), [&](Index i, int worker) {
      const TiffFile& handle = handles[worker] ? *handles[worker] : handles[worker].emplace(path, kMode);
      handle.check(handle.get() && TIFFSetSubDirectory(handle.get(), pages.offsets[wanted.begin + i]) != 0);
      handle.read_page(target + i * bytes);
    });
  };
  if (frames > 1) return {header, decode};
  const Array array = allocate_array(context, header, options);
  decode(context, {0, 1}, array.storage.get());
  return decoded(upright(context, pages.gel ? linear_gel(context, array, *pages.gel) : array, orientation));
}

}  // namespace biokern::io

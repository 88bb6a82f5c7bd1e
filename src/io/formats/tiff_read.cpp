// TIFF pictures and stacks, with what their description says and Molecular Dynamics' .gel encoding.
#include <cstring>

#include "core/parallel.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff_description.hpp"
#include "io/formats/tiff_file.hpp"
#include "io/layout.hpp"
#include "io/palette.hpp"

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

Spacing spacing_of(const TiffFile& file, std::array<double, 2> resolution) {
  const auto unit = file.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  const double to_dpi = unit == RESUNIT_INCH ? 1 : unit == RESUNIT_CENTIMETER ? 2.54 : 0;
  return {spacing_from_dpi(resolution[0] * to_dpi), spacing_from_dpi(resolution[1] * to_dpi)};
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

using Decode = decltype(Decoder::decode);

/// ImageJ stores a large stack as one directory, with the other pages straight after the first.
Decode contiguous_pages(const TiffFile& file, const Header& page, const std::vector<Index>& pages) {
  if (file.tag<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      TIFFScanlineSize64(file.get()) * page.shape[0] != page.bytes()) {
    refuse_file(page.source, "is a one-directory ImageJ stack with compression or packed bits; save it as plain grey");
  }
  const InputFile input(page.source);
  const std::uint64_t offset = TIFFGetStrileOffset(file.get(), 0);
  input.require(offset, page.bytes() * pages.size());
  return [=, swapped = TIFFIsByteSwapped(file.get()) != 0](Context&, Range frames, std::byte* target) {
    for (Index i = 0; i < frames.size(); ++i)
      input.read(offset + pages[frames.begin + i] * page.bytes(), page.bytes(), target + i * page.bytes());
    if (swapped) swap_bytes(target, frames.size() * page.bytes(), page.scalar);
  };
}

/// All `pages` for one grey sample, then for the next.
Decode separate_pages(const Header& page, const std::vector<std::uint64_t>& offsets, const std::vector<Index>& pages) {
  return [=](Context& caller, Range wanted, std::byte* target) {
    std::vector<std::optional<TiffFile>> handles(caller.threads());
    parallel_tasks(caller, wanted.size(), [&](Index i, int worker) {
      const auto [sample, plane] = std::div(wanted.begin + i, std::ssize(pages));
      const TiffFile& handle = handles[worker] ? *handles[worker] : handles[worker].emplace(page.source, kMode);
      handle.check(handle.get() && TIFFSetSubDirectory(handle.get(), offsets[pages[plane]]) != 0);
      handle.read_page(target + i * page.bytes(), sample);
    });
  };
}

/// From a page as it is stored to a picture as it is meant.
struct Finish {
  std::vector<Rgb> palette;
  std::function<double(double)> calibration;
  int orientation = 1;

  [[nodiscard]] bool is_needed() const { return !palette.empty() || calibration || orientation > 1; }

  Array operator()(Context& context, Array page) const {
    if (!palette.empty()) {
      const Array indices = page;
      page.scalar = Scalar::u8;
      page.channels = 3;
      page.ceiling.reset();
      page.storage = context.allocate(page.bytes());
      std::memcpy(page.storage.get(), indices.storage.get(), indices.bytes());
      apply_palette(page.storage.get(), page.extent().size(), size_of(indices.scalar), palette);
    } else if (calibration) {
      const double top = page.ceiling.value_or(page.scalar == Scalar::u8 ? 255 : 65535);
      // ImageJ stores signed 16-bit values in this way.
      const bool is_signed = calibration(0) == -32768 && calibration(1) == -32767 && calibration(top) == 32767;
      page = to_scalar(context, page, Scalar::f32);
      for (float& value : page.values<float>()) value = static_cast<float>(calibration(value));
      page.ceiling = static_cast<float>(std::max(calibration(0), calibration(top)));
      if (is_signed) page = to_scalar(context, page, Scalar::i16);
    }
    return upright(context, page, orientation);
  }
};

Array read_one(Context& context, const Header& page, const Decode& decode, Index frame) {
  const Array array{page, context.allocate(page.bytes())};
  decode(context, {frame, frame + 1}, array.storage.get());
  return array;
}

}  // namespace

Decoder open_tiff(Context& context, const Path& path, const ReadOptions& options) {
  const TiffFile file(path, kMode);
  file.check(file.get() != nullptr);
  Header page = file.page_header();
  check_size(page, options);
  const char* described = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string text = described ? described : "";
  const Index samples = file.grey_samples();
  TiffContents contents{.path = path,
                        .samples = samples * page.channels,
                        .resolution = {file.tag<float>(TIFFTAG_XRESOLUTION), file.tag<float>(TIFFTAG_YRESOLUTION)},
                        .most_pages = static_cast<Index>(InputFile(path).size())};
  const Spacing by_resolution = spacing_of(file, contents.resolution);
  Finish finish{file.palette(), {}, file.tag<std::uint16_t>(TIFFTAG_ORIENTATION)};
  const int compression = file.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  const std::size_t stored_bytes = TIFFScanlineSize64(file.get()) * page.shape[0];
  const Pages pages = list_pages(file, page);
  contents.pages = std::ssize(pages.offsets);
  TiffDescription stack = describe_tiff(context, text, contents, options);
  page.geometry.spacing_mm = stack.spacing_mm.value_or(by_resolution);
  if (samples > 1) {
    stack.volume_kind = stack.axes.size() < 2 && stack.volume_kind.empty() ? "channels" : "";
    stack.axes.insert(stack.axes.begin(), samples);
  }
  const auto stacked = [&](Header header) {
    header.shape.insert(header.shape.begin(), stack.axes.begin(), stack.axes.end());
    header.volume_kind = stack.volume_kind;
    return header;
  };
  check_size(stacked(page), options);
  // These encodings shrink nothing below a 4,096th, so a smaller file cannot hold what its header says.
  constexpr std::array kBounded{COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                                COMPRESSION_PACKBITS};
  if (std::ranges::count(kBounded, compression) > 0)
    InputFile(path).require(0, stored_bytes * stack.pages.size() / 4096);
  const bool is_contiguous = std::ranges::max(stack.pages) >= contents.pages;
  if (is_contiguous && (contents.pages > 1 || samples > 1)) refuse_truncated(path);
  const Decode decode =
      is_contiguous ? contiguous_pages(file, page, stack.pages) : separate_pages(page, pages.offsets, stack.pages);

  if (page.channels == 1 && page.scalar <= Scalar::u16) finish.calibration = stack.calibration;
  if (const auto gel = pages.gel) {
    finish.calibration = [gel](double value) { return value * (gel->squared ? value : 1) * gel->scale; };
    page.format = gel->squared ? "TIFF (.gel, square-root encoded)" : "TIFF (.gel)";
  }
  // ImageJ's palette only ever tints its values.
  const bool is_tint =
      text.starts_with("ImageJ=") && options.palette == Palette::automatic && options.purpose != Purpose::any;
  if (!finish.palette.empty() && (is_tint || !applies_palette(finish.palette, options))) finish.palette.clear();

  if (stack.axes.empty()) return decoded(finish(context, read_one(context, page, decode, 0)));
  if (!finish.is_needed()) return {stacked(page), decode};
  return {stacked(finish(context, read_one(context, page, decode, 0))),
          [=](Context& caller, Range wanted, std::byte* target) {
            parallel_tasks(caller, wanted.size(), [&](Index i, int /*worker*/) {
              const Array picture = finish(caller, read_one(caller, page, decode, wanted.begin + i));
              std::memcpy(target + i * picture.bytes(), picture.storage.get(), picture.bytes());
            });
          }};
}

}  // namespace biokern::io

#include "io/dicom/encoding.hpp"

#include "io/dicom/names.hpp"
#include "io/palette.hpp"

namespace biokern::io::dicom {
namespace {

using Short = std::uint16_t;

/// A look-up table (PS3.3, C.11.1.1) with an entry for each pattern of stored bits; empty if it is not whole.
std::vector<Short> table_of(const Fields& fields, Tag descriptor, Tag data, const Encoding& encoding) {
  const Index entries = Short(fields.binary<Short>(descriptor).value_or(0) - 1) + 1;
  const std::string_view bytes = fields.bytes(data);
  if (std::ssize(bytes) < entries || encoding.bits_allocated > 16 || encoding.samples != 1) return {};
  const Index first = encoding.is_signed ? fields.binary<std::int16_t>(descriptor, 1).value_or(0)
                                         : fields.binary<Short>(descriptor, 1).value_or(0);
  std::vector<Short> table(std::size_t{1} << encoding.bits_allocated);
  const Index size = std::ssize(table);
  for (Index bits = 0; bits < size; ++bits) {
    const Index value = encoding.is_signed && 2 * bits >= size ? bits - size : bits;
    const Index entry = std::clamp<Index>(value - first, 0, entries - 1);
    table[bits] =
        std::ssize(bytes) < 2 * entries ? static_cast<std::uint8_t>(bytes[entry]) : *fields.binary<Short>(data, entry);
  }
  return table;
}

std::vector<Rgb> palette_of(const Fields& top, const Path& path, const Encoding& encoding) {
  const auto levels = [&](Tag data) {
    std::vector<Short> table = table_of(top, Tag::palette_descriptor, data, encoding);
    if (table.empty()) refuse_file(path, "its palette is segmented or missing; export it as RGB");
    return table;
  };
  return eight_bit_palette(levels(Tag::red_palette), levels(Tag::green_palette), levels(Tag::blue_palette));
}

bool is_decoded(std::string_view syntax) {
  constexpr std::string_view kFamily = "1.2.840.10008.1.2.";
  constexpr std::array<std::string_view, 13> kMembers{"5",    "4.50", "4.51", "4.55",  "4.57",  "4.70", "4.80",
                                                      "4.81", "4.90", "4.91", "4.201", "4.202", "4.203"};
  return syntax.starts_with(kFamily) && std::ranges::count(kMembers, syntax.substr(kFamily.size())) > 0;
}

/// Shares the fragments after `offset` out among the frames.
void locate_fragments(std::size_t offset, Instance& instance) {
  const InputFile file(instance.header.source);
  constexpr std::uint32_t kItem = 0xe000fffe;
  std::vector<Extent> items;
  for (std::array<std::uint32_t, 2> item{};; offset += sizeof item + item[1]) {
    file.read(offset, sizeof item, item.data());
    if (item[0] != kItem) break;
    items.push_back({offset + sizeof item, item[1]});
  }
  // Item 0 is the offset table. Where frames span fragments, each starts with its codec's first marker.
  const bool one_each = items.size() == instance.frames.size() + 1;
  std::size_t started = 0;
  for (std::size_t i = 1; i < items.size(); ++i) {
    std::array<std::uint8_t, 3> start{};
    file.read(items[i].offset, start.size(), start.data());
    const bool marked = start[0] == 0xff && (start[1] == 0xd8 || start[1] == 0x4f) && start[2] == 0xff;
    if (i == 1 || one_each || (marked && started < instance.frames.size())) ++started;
    instance.frames[started - 1].parts.push_back(items[i]);
  }
  if (started < instance.frames.size()) refuse_truncated(instance.header.source);
}

}  // namespace

Encoding encoding_of(const File& file, const Path& path, const ReadOptions& options) {
  const Fields& top = file.top;
  Encoding encoding{.transfer_syntax = std::string(file.meta.text(Tag::transfer_syntax)),
                    .compressed = !file.pixels->size,
                    .big_endian = top.is_big_endian(),
                    .photometric = std::string(top.text(Tag::photometric)),
                    .samples = top.binary<Short>(Tag::samples).value_or(1),
                    .bits_allocated = top.binary<Short>(Tag::bits_allocated).value_or(0),
                    .is_signed = top.binary<Short>(Tag::is_signed) == 1,
                    .planar = top.binary<Short>(Tag::planar) == 1};
  const std::string& syntax = encoding.transfer_syntax;
  if ((encoding.compressed || syntax.starts_with("1.2.840.10008.1.2.4.")) && (!is_decoded(syntax) || file.inflated))
    refuse_file(path, "its compression ({}) is not supported; export it uncompressed", name_of_compression(syntax));
  if (top.text(Tag::image_type).find("MOSAIC") != std::string_view::npos)
    refuse_file(path, "is a mosaic, with many slices tiled in each picture; unpack the series with dcm2niix");

  const int bits = encoding.bits_allocated;
  const bool is_real = file.pixels->tag != Tag::pixels;
  encoding.bits_stored = is_real ? bits : top.binary<Short>(Tag::bits_stored).value_or(bits);
  encoding.high_bit = is_real ? bits - 1 : top.binary<Short>(Tag::high_bit).value_or(encoding.bits_stored - 1);
  const bool colour = encoding.samples == 3 && !is_real &&
                      (encoding.photometric == "RGB" || (encoding.photometric.starts_with("YBR_") && bits == 8));
  const bool has_type = is_real ? !encoding.compressed && bits == (file.pixels->tag == Tag::float_pixels ? 32 : 64)
                                : bits == 8 || bits == 16 || bits == 32;
  if (!has_type || encoding.bits_stored < 1 || encoding.high_bit >= bits ||
      encoding.high_bit + 1 < encoding.bits_stored || (encoding.samples != 1 && !colour)) {
    refuse_file(path, "its pixels ({}, {} samples, {} of {} bits) are not supported; export them in 8 or 16 bits",
                encoding.photometric, encoding.samples, encoding.bits_stored, bits);
  }
  encoding.stored = is_real ? (bits == 32 ? Scalar::f32 : Scalar::f64)
                            : static_cast<Scalar>(bits / 16 * 2 + (encoding.is_signed ? 1 : 0));
  encoding.swaps_pairs = encoding.big_endian && bits == 8 && file.pixels->is_words;
  if (encoding.photometric == "PALETTE COLOR") {
    encoding.palette = palette_of(top, path, encoding);
    // An ultrasound palette has several ramps, for grey and for flow, so its indices are never measurements.
    if (options.palette == Palette::indices ||
        (options.palette == Palette::automatic && options.purpose == Purpose::labels))
      encoding.palette.clear();
  } else if (const Fields table = top.first(Tag::modality_table)) {
    encoding.modality_table = table_of(table, Tag::table_descriptor, Tag::table_data, encoding);
    if (encoding.modality_table.empty()) refuse_file(path, "its modality table is not whole; export it again");
  }
  return encoding;
}

void locate_frames(const PixelData& pixels, Instance& instance) {
  if (!pixels.size) {
    locate_fragments(pixels.offset, instance);
    return;
  }
  const Encoding& encoding = instance.encoding;
  const int samples = encoding.samples == 3 && encoding.photometric == "YBR_FULL_422" ? 2 : encoding.samples;
  const std::size_t bytes = instance.header.extent().size() * samples * (encoding.bits_allocated / 8);
  const std::size_t size = instance.inflated ? instance.inflated->size() : InputFile(instance.header.source).size();
  if (bytes > std::min(*pixels.size, size - pixels.offset) / instance.frames.size())
    refuse_truncated(instance.header.source);
  for (std::size_t i = 0; i < instance.frames.size(); ++i)
    instance.frames[i].parts = {{pixels.offset + i * bytes, bytes}};
}

}  // namespace biokern::io::dicom

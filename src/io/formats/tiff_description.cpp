#include "io/formats/tiff_description.hpp"

#include <expat.h>

#include <cmath>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "io/json.hpp"
#include "io/units.hpp"

namespace biokern::io {
namespace {

using Attributes = std::map<std::string, std::string>;

constexpr Index kMostPlanes = Index{1} << 24;

/// A count from 1 to kMostPlanes.
Index count_in(Attributes& attributes, const std::string& name) {
  return std::clamp<Index>(to_integer(attributes[name]).value_or(1), 1, kMostPlanes);
}

std::optional<double> times(std::optional<double> size, std::optional<double> unit_mm) {
  return size > 0 && unit_mm && std::isnormal(*size * *unit_mm) ? std::optional(*size * *unit_mm) : std::nullopt;
}

TiffDescription plain_stack(Index pages) {
  TiffDescription stack{.pages = std::vector<Index>(pages)};
  std::iota(stack.pages.begin(), stack.pages.end(), 0);
  if (pages > 1) stack.axes = {pages};
  return stack;
}

/// Planes over the axes C, Z and T.
struct Hyperstack {
  /// Fastest first.
  std::string order;
  std::map<char, Index> sizes;

  [[nodiscard]] double planes() const { return 1.0 * sizes.at('C') * sizes.at('Z') * sizes.at('T'); }

  [[nodiscard]] Index stride(char axis) const {
    Index stride = 1;
    for (const char faster : order.substr(0, order.find(axis))) stride *= sizes.at(faster);
    return stride;
  }

  /// Its `pages` count the planes in `order`.
  [[nodiscard]] TiffDescription arranged() const {
    TiffDescription stack{.pages = {0}};
    for (const char axis : std::string_view(sizes.at('Z') > 1 ? "TCZ" : "CT")) {
      const Index size = sizes.at(axis);
      if (size == 1) continue;
      stack.axes.push_back(size);
      std::vector<Index> pages;
      for (const Index page : stack.pages) {
        for (Index i = 0, step = stride(axis); i < size; ++i) pages.push_back(page + i * step);
      }
      stack.pages = std::move(pages);
    }
    if (sizes.at('C') > 1 && stack.axes.size() < 3) stack.volume_kind = "channels";
    return stack;
  }
};

/// The curves of ImageJ's Calibrate command, by its numbers for them.
std::function<double(double)> imagej_calibration(Attributes& fields, const Path& path) {
  const auto curve = to_integer(fields["cf"]);
  if (!curve || curve == 20) return {};
  std::array<double, 5> factors{};
  for (int i = 0; i < 5; ++i) factors.at(i) = to_number(fields[fmt::format("c{}", i)]).value_or(0);
  const double a = factors[0];
  const double b = factors[1];
  const double c = factors[2];
  const double d = factors[3];
  if (curve >= 0 && curve <= 3) return [=](double x) { return a + x * (b + x * (c + x * (d + x * factors[4]))); };
  if (curve == 4) return [=](double x) { return a * std::exp(b * x); };
  if (curve == 5) return [=](double x) { return a * std::pow(x, b); };
  if (curve == 7) return [=](double x) { return d + (a - d) / (1 + std::pow(x / c, b)); };
  refuse_file(path,
              "its ImageJ calibration (function {}) is not supported; convert it to 32 bits there, which applies it",
              *curve);
}

TiffDescription describe_imagej(Context& context, std::string_view text, const TiffContents& file) {
  Attributes fields;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto sides = split(line, '='); sides.size() == 2) fields.emplace(sides[0], sides[1]);
  }
  const Index pages = std::max(file.pages, count_in(fields, "images"));
  if (pages > file.most_pages) refuse_truncated(file.path);
  // tifffile may note another order than ImageJ's own.
  std::string order = fields["order"];
  std::ranges::transform(order, order.begin(), [](char c) { return static_cast<char>(c & ~' '); });
  if (!std::ranges::is_permutation(order, std::string_view("CZT"))) order = "CZT";
  const Hyperstack axes{
      order,
      {{'C', count_in(fields, "channels")}, {'Z', count_in(fields, "slices")}, {'T', count_in(fields, "frames")}}};
  TiffDescription stack = axes.planes() == static_cast<double>(pages) ? axes.arranged() : plain_stack(pages);
  stack.calibration = imagej_calibration(fields, file.path);
  if (fields["unit"].empty()) return stack;
  const auto unit_mm = [&](const std::string& name) {
    return millimetres_per(context, file.path, fields[fields[name].empty() ? "unit" : name]);
  };
  const auto pixel = [&](int axis) { return file.resolution.at(axis) > 0 ? 1 / file.resolution.at(axis) : 0; };
  stack.spacing_mm = {times(pixel(0), unit_mm("unit")), times(pixel(1), unit_mm("yunit")),
                      times(to_number(fields["spacing"]), unit_mm("zunit"))};
  return stack;
}

/// The parts of OME-XML that place the planes.
struct Ome {
  struct Image {
    Attributes pixels;
    /// The TiffData elements, each with the text of its UUID as "UUID".
    std::vector<Attributes> runs;
  };
  std::string uuid;
  std::vector<Image> images;
  bool is_in_uuid = false;

  void start(std::string_view name, const XML_Char** pairs) {
    name.remove_prefix(name.find(':') + 1);
    Attributes attributes;
    for (; *pairs != nullptr; pairs += 2) attributes[pairs[0]] = pairs[1];
    if (name == "OME") uuid = attributes["UUID"];
    if (name == "Pixels") images.push_back({attributes});
    if (name == "TiffData" && !images.empty()) images.back().runs.push_back(attributes);
    is_in_uuid = name == "UUID" && !images.empty() && !images.back().runs.empty();
  }
};

Ome parse_ome(std::string_view text, const Path& path) {
  Ome ome;
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XML_SetUserData(parser.get(), &ome);
  XML_SetElementHandler(
      parser.get(),
      [](void* self, const XML_Char* name, const XML_Char** pairs) { static_cast<Ome*>(self)->start(name, pairs); },
      [](void* self, const XML_Char* /*name*/) { static_cast<Ome*>(self)->is_in_uuid = false; });
  XML_SetCharacterDataHandler(parser.get(), [](void* self, const XML_Char* letters, int count) {
    if (Ome& own = *static_cast<Ome*>(self); own.is_in_uuid)
      own.images.back().runs.back()["UUID"].append(letters, count);
  });
  if (XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), 1) != XML_STATUS_OK)
    refuse_file(path, "its OME description is damaged ({}); export it again",
                XML_ErrorString(XML_GetErrorCode(parser.get())));
  return ome;
}

/// The page of each plane that lies in this file, by the plane's number.
std::map<Index, Index> ome_pages(Ome::Image& image, const Hyperstack& axes, const std::string& uuid, Index pages) {
  if (image.runs.empty()) image.runs.emplace_back();
  std::map<Index, Index> found;
  for (Attributes& run : image.runs) {
    if (!uuid.empty() && !run["UUID"].empty() && trim(run["UUID"]) != uuid) continue;
    const auto number = [&](const std::string& name, Index otherwise) {
      return std::clamp<Index>(to_integer(run[name]).value_or(otherwise), 0, kMostPlanes);
    };
    Index plane = 0;
    for (const char axis : axes.order) plane += number(std::string("First") + axis, 0) * axes.stride(axis);
    const Index page = number("IFD", 0);
    const Index count = number("PlaneCount", run["IFD"].empty() ? pages : 1);
    for (Index i = 0; i < count && page + i < pages && plane + i < static_cast<Index>(axes.planes()); ++i) {
      if (!found.emplace(plane + i, page + i).second) break;
    }
  }
  return found;
}

TiffDescription describe_ome(Context& context, std::string_view text, const TiffContents& file,
                             const ReadOptions& options) {
  Ome ome = parse_ome(text, file.path);
  const Index count = std::ssize(ome.images);
  if (count == 0) return plain_stack(file.pages);
  if (options.series ? *options.series < 0 || *options.series >= count : count > 1)
    refuse_file(file.path, "holds {} images; choose with --series from 0 to {}", count, count - 1);
  Ome::Image& image = ome.images[options.series.value_or(0)];
  Attributes& pixels = image.pixels;
  Hyperstack axes{pixels["DimensionOrder"],
                  {{'C', std::max<Index>(count_in(pixels, "SizeC") / file.samples, 1)},
                   {'Z', count_in(pixels, "SizeZ")},
                   {'T', count_in(pixels, "SizeT")}}};
  axes.order.erase(0, 2);
  if (!std::ranges::is_permutation(axes.order, std::string_view("CZT")) || axes.planes() > kMostPlanes)
    refuse_file(file.path, "its OME description has no sound order and sizes of planes; export it again");

  const std::map<Index, Index> pages = ome_pages(image, axes, ome.uuid, file.pages);
  // One file of a set may hold a single channel, time or slice.
  Hyperstack own = axes;
  for (const char axis : axes.order) {
    const auto index = [&](const auto& entry) { return entry.first / axes.stride(axis) % axes.sizes.at(axis); };
    if (std::ranges::all_of(pages, [&](const auto& entry) { return index(entry) == index(*pages.begin()); }))
      own.sizes[axis] = 1;
  }
  if (own.planes() != static_cast<double>(pages.size()))
    refuse_file(file.path, "holds {} of its image's {} planes; export the image as one file", pages.size(),
                axes.planes());
  std::vector<Index> in_order;
  in_order.reserve(pages.size());
  for (const auto& [plane, page] : pages) in_order.push_back(page);
  TiffDescription stack = own.arranged();
  for (Index& page : stack.pages) page = in_order[page];
  const auto size_mm = [&](const std::string& name) {
    const std::string& unit = pixels[name + "Unit"];
    return times(to_number(pixels[name]), millimetres_per(context, file.path, unit.empty() ? "um" : unit));
  };
  if (!pixels["PhysicalSizeX"].empty())
    stack.spacing_mm = {size_mm("PhysicalSizeX"), size_mm("PhysicalSizeY"), size_mm("PhysicalSizeZ")};
  return stack;
}

/// tifffile notes an array's shape, of which the first axes are spread over the pages.
TiffDescription describe_shaped(std::string_view text, Index pages) {
  TiffDescription stack = plain_stack(pages);
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < 3; };
  Json fields = Json::parse(text, is_shallow, false);
  if (!fields.is_object() || !fields["shape"].is_array()) return stack;
  const std::string names = fields["axes"].is_string() ? fields["axes"].get<std::string>() : "";
  std::vector<Index> axes;
  Hyperstack named{"", {{'C', 1}, {'Z', 1}, {'T', 1}}};
  Index rest = pages;
  for (std::size_t i = 0; i < fields["shape"].size() && rest > 1; ++i) {
    const Index size = fields["shape"][i].is_number_unsigned() ? fields["shape"][i].get<Index>() : 0;
    if (size < 1 || rest % size != 0) return stack;
    rest /= size;
    if (size > 1) axes.push_back(size);
    if (i >= names.size() || !named.sizes.contains(names[i]) || named.order.find(names[i]) != std::string::npos)
      continue;
    named.sizes[names[i]] = size;
    named.order.insert(0, 1, names[i]);
  }
  if (named.planes() == static_cast<double>(pages)) return named.arranged();
  if (rest == 1) stack.axes = axes;
  return stack;
}

}  // namespace

TiffDescription describe_tiff(Context& context, std::string_view text, const TiffContents& file,
                              const ReadOptions& options) {
  if (text.starts_with("ImageJ=")) return describe_imagej(context, text, file);
  if (text.starts_with('<') && text.find("openmicroscopy.org/Schemas/OME") != std::string_view::npos)
    return describe_ome(context, text, file, options);
  return text.starts_with('{') ? describe_shaped(text, file.pages) : plain_stack(file.pages);
}

}  // namespace biokern::io

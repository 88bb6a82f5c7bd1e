#include "parsers.hpp"

#include <unistd.h>

#include <map>
#include <numeric>

#include "biokern/align.hpp"
#include "biokern/io.hpp"
#include "biokern/io/cgra.hpp"
#include "biokern/io/gel.hpp"
#include "biokern/io/lumen.hpp"
#include "biokern/io/maxflow.hpp"
#include "biokern/io/strain.hpp"
#include "biokern/io/tumor.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "io/formats/tiff_description.hpp"
#include "io/record.hpp"
#include "io/sheet.hpp"
#include "io/tumor/history.hpp"
#include "io/tumor/outlines.hpp"
#include "tasks/tumor/placed.hpp"

namespace biokern::test {
namespace {

using io::Path;

constexpr cgra::Options kSmallRun{.place_moves = 300, .max_nodes = 32, .max_words = 4096, .max_cycles = 2000};

Context& context() {
  static Context shared({Backend::cpu}, 1);
  return shared;
}

void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

/// What was read and written again is no longer bad input.
template <class Read>
auto read_back(const Read& read) {
  try {
    return read();
  } catch (const InvalidInput& error) {
    throw std::logic_error(error.what());
  }
}

void npy(const Path& path) {
  if (io::identify(path) != io::Format::npy) refuse("another library's format");
  const io::Array array = io::read(context(), path, {.max_pixels = 1 << 16});
  io::write(context(), path, array);
  const io::Array again = read_back([&] { return io::read(context(), path); });
  require(std::ranges::equal(array.values<std::byte>(), again.values<std::byte>()), "the values survive writing");
  (void)io::to_grey(context(), array);
}

/// Ultrasonix or Clarius, by the extension.
void scanner(const Path& path) { (void)io::read_rf(context(), path); }

/// Formats of which we parse a part ourselves. Each is read for every purpose.
template <io::Format Wanted>
void image(const Path& path) {
  if (io::identify(path) != Wanted) refuse("another format");
  for (const io::Purpose purpose : {io::Purpose::any, io::Purpose::measuring, io::Purpose::labels}) {
    const io::Array array = io::read(context(), path, {.max_pixels = 1 << 16, .purpose = purpose});
    const auto frames = static_cast<std::size_t>(array.extent().z);
    require(!array.polar || array.polar->depth_offset.size() == frames, "a depth offset for each frame");
    require(std::ranges::is_sorted(array.motion.positions_mm), "the catheter moves one way");
  }
}

/// The text is that of a file with six pages.
void tiff_description(const Path& path) {
  const io::TiffDescription stack = io::describe_tiff(context(), io::read_bytes(path), {path, 6, 1, {2, 2}, 64}, {});
  require(std::reduce(stack.axes.begin(), stack.axes.end(), Index{1}, std::multiplies()) == std::ssize(stack.pages),
          "a page for each plane");
  require(!stack.pages.empty() && std::ranges::min(stack.pages) >= 0 && std::ranges::max(stack.pages) < 64,
          "the pages exist");
}

/// A result.json that the user may have edited, as a rerun into its folder reads it.
void record(const Path& path) {
  const std::vector<std::string> names = io::files_of(path);
  if (names.empty()) refuse("not a result");
  for (const std::string& name : names) require(name.find('/') == std::string::npos, "files lie in the folder");
}

void sequences(const Path& path) {
  io::SequenceReader reader(path, 1000);
  for (io::Sequence record; reader.next(record);) {
    require(record.qualities.size() == (reader.is_fastq() ? record.letters.size() : 0), "a quality for each letter");
  }
}

void sheet(const Path& path) {
  for (const io::SheetRow& row : io::read_sheet(path, {"x", "y"})) require(!row.cells.empty(), "no row is empty");
  Table table = gel::to_table({.spots = {{.x = 3, .y = 4}}});
  io::warn_of_unused_columns(context(), path, {"x", "y"});
  gel::calibrate(table, io::read_known_spots(path));
}

void matrix(const Path& path) {
  const align::Matrix scores = align::parse_matrix(io::read_bytes(path), "fuzzed");
  const std::string reversed(scores.letters.rbegin(), scores.letters.rend());
  const align::Options options{.custom_matrix = scores};
  Context reference({Backend::reference});
  require(align::pairwise(context(), scores.letters, reversed, options).score ==
              align::pairwise(reference, scores.letters, reversed, options).score,
          "the back ends agree");
}

void dimacs(const Path& path) {
  const io::DimacsGrid grid = io::read_dimacs(path, {}, 1 << 12);
  maxflow::Solver solver(context(), grid.graph.view());
  const maxflow::Cut cut = solver.solve();
  require(!maxflow::find_fault(grid.graph.view(), cut, solver.residuals()), "the cut is certified");
}

void graph(const Path& path) {
  const cgra::Graph parsed = io::read_graph(path, kSmallRun);
  const std::string text = to_text(parsed);
  require(to_text(read_back([&] { return cgra::parse_graph(text); })) == text, "the graph survives writing");
  (void)cgra::simulate(context(), parsed, cgra::MemoryImage(256, 3), {}, kSmallRun);
}

void memory(const Path& path) {
  const cgra::MemoryImage parsed = io::read_memory(path, kSmallRun);
  require(read_back([&] { return cgra::parse_memory(cgra::to_text(parsed)); }) == parsed, "the words survive writing");
}

void machine(const Path& path) {
  const cgra::Graph copy = cgra::parse_graph("biokern.cgra.graph/1\na = load loops=8:3\nb = store a base=32 loops=8:1");
  (void)cgra::simulate(context(), copy, cgra::MemoryImage(64), io::read_machine(path), kSmallRun);
}

Image<float> bright_square(Shape shape) {
  Image<float> image(shape, 10);
  for (Index i = 0; i < image.size(); ++i) {
    image[i] += static_cast<float>(i * 7 % 5) + (i % shape.x / 4 == 2 && i / shape.x % shape.y / 4 == 2 ? 90.F : 0.F);
  }
  return image;
}

void prompt(const Path& path) {
  const io::PromptFile file = io::read_prompt(path);
  io::write_prompt(path, file);
  require(read_back([&] { return io::read_prompt(path); }).lesions == file.lesions, "the prompt survives writing");
  Image<float> image = bright_square({20, 20, 3});
  image.spacing_mm = file.spacing_mm;
  (void)tumor::segment(context(), image, file.lesions, file.options);
}

/// 20x20x3 voxels of a millimetre, from the patient's origin.
tumor::Scan placed_scan() {
  static const Image<float> image = [] {
    Image<float> square = bright_square({20, 20, 3});
    square.spacing_mm = {1., 1., 1.};
    return square;
  }();
  return {image.view(), Placement{}};
}

void markups(const Path& path) {
  const tumor::Scan scan = placed_scan();
  std::vector<tumor::Prompt> lesions;
  tasks::add_placed(lesions, 0, {.markups = {path}}, scan);
  require(!lesions.empty(), "a mark makes a lesion");
  for (const tumor::Prompt& lesion : lesions) {
    const Box box = lesion.box.value_or(Box::whole(scan.pixels.shape));
    require(box.x.begin >= 0 && box.x.end <= 20 && box.z.begin >= 0 && box.z.end <= 3, "a box lies in the scan");
  }
}

/// A DICOM segmentation or structure set.
void outlines(const Path& path) {
  const std::optional<io::Outlines> opened = io::Outlines::open(path);
  if (!opened) refuse("another format");
  Image<std::uint8_t> labels({20, 20, 3}, 0);
  const io::Header grid{.geometry = {{1., 1., 1.}, Placement{}}};
  for (const auto& [number, name] : opened->names) opened->paint(number, grid, true, labels, 1);
}

/// A tumour's baseline.json, as far as the registration of its follow-up.
void history(const Path& path) {
  const tumor::History stored = io::read_history(path);
  const tumor::Match whole = tumor::register_scan(context(), stored.overview, placed_scan());
  for (const tumor::Target& target : stored.targets) {
    const tumor::Span lesion = target.bounds.moved(stored.to_patient);
    (void)tumor::register_nearby(context(), target.surroundings, lesion, placed_scan(), whole.motion);
  }
}

void gel_edits(const Path& path) {
  (void)gel::detect(context(), bright_square({32, 32}), {.spot_sigma = 2.F}, io::read_edits(path));
}

void corrections(const Path& path) {
  const Image<std::uint8_t> frames({64, 64, 2}, 40);
  const lumen::Options options{.pixel_size_mm = 0.05, .centre = Point{32, 32}, .sheath_radius_mm = 0.4};
  (void)lumen::segment(context(), frames.view(), options, io::read_corrections(path, frames.shape()));
}

/// Lines of `name value` for the flags that have a notation of their own.
void flags(const Path& path) {
  io::ReadOptions file;
  gel::Options gel;
  lumen::Options lumen;
  strain::Options strain;
  align::Options align;
  const OptionList all = describe(file) + describe(gel) + describe(lumen) + describe(strain) + describe(align);
  const std::string text = io::read_bytes(path);
  for (const std::string_view line : split(text, '\n')) {
    const auto option = std::ranges::find(all, line.substr(0, line.find(' ')), &Option::name);
    if (option == all.end()) refuse("no such flag");
    option->parse(trim(line.substr(option->name.size())));
    if (!option->format().empty()) read_back([&] { option->parse(option->format()); });
  }
}

}  // namespace

bool accepts(std::string_view name, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(const Path&)> parsers{{"corrections", corrections},
                                                                         {"dicom", image<io::Format::dicom>},
                                                                         {"dimacs", dimacs},
                                                                         {"flags", flags},
                                                                         {"gel-edits", gel_edits},
                                                                         {"graph", graph},
                                                                         {"history", history},
                                                                         {"markups", markups},
                                                                         {"outlines", outlines},
                                                                         {"matrix", matrix},
                                                                         {"machine", machine},
                                                                         {"memory", memory},
                                                                         {"npy", npy},
                                                                         {"png", image<io::Format::png>},
                                                                         {"prompt", prompt},
                                                                         {"nrrd", image<io::Format::nrrd>},
                                                                         {"raw", scanner},
                                                                         {"record", record},
                                                                         {"rf", scanner},
                                                                         {"tiff", image<io::Format::tiff>},
                                                                         {"tiff-description", tiff_description},
                                                                         {"sequences", sequences},
                                                                         {"sheet", sheet}};
  // The parser's name is also the extension, which some formats need.
  const Path path = std::filesystem::temp_directory_path() / fmt::format("biokern-fuzz-{}.{}", getpid(), name);
  io::write_bytes(path, bytes);
  bool accepted = true;
  try {
    parsers.at(name)(path);
  } catch (const InvalidInput&) {
    accepted = false;
  }
  (void)context().take_warnings();
  std::filesystem::remove(path);
  return accepted;
}

}  // namespace biokern::test

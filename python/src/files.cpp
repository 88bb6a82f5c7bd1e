// Reading and writing images, tables, meshes and sequences.
#include "biokern/io.hpp"
#include "biokern/io/sequences.hpp"
#include "io/privacy.hpp"
#include "python/src/tasks.hpp"
#include "tasks/files/convert.hpp"

namespace biokern::python {
namespace {

Table table_of(const Dict& columns) {
  Table table;
  for (const auto [name, values] : columns) {
    Table::Column& column = table.columns.emplace_back(nb::cast<std::string>(name));
    if (std::vector<std::string> texts; nb::try_cast(values, texts, false)) {
      column.values = std::move(texts);
    } else if (std::vector<std::int64_t> integers; nb::try_cast(values, integers, false)) {
      column.values = std::move(integers);
    } else {
      column.values = nb::cast<std::vector<double>>(values);
    }
  }
  return table;
}

using Like = nb::typed<nb::tuple, nb::any, nb::any>;

/// From an image's shape and header.
io::Header grid_of(const Like& like) {
  return header_of(like[1], io::Scalar::u8, nb::cast<std::vector<Index>>(like[0]));
}

void bind_images(nb::module_& module) {
  publish<io::ReadOptions>(module, "Read");
  module.def("read", [](Worker& worker, const io::Path& path, const Dict& keywords) {
    const auto options = options_from<io::ReadOptions>(keywords);
    return share(worker.run([&] { return io::read(worker.context, path, options); }));
  });
  module.def("write", [](Worker& worker, const io::Path& path, Any values, const std::optional<Like>& like) {
    tasks::Source source = source_of(values, "");
    source.array->source = path;
    const auto grid = like ? std::optional(grid_of(*like)) : std::nullopt;
    writing(
        [&] { worker.perform([&] { tasks::convert(worker.context, source, path, {}, grid ? &*grid : nullptr); }); });
  });
  module.def("read_labels", [](Worker& worker, Any labels, const Like& like, bool resample) {
    const tasks::Source source = source_of(labels, "labels");
    const io::Header grid = grid_of(like);
    // A copy, since labels that need no change would only be borrowed.
    const auto copy =
        worker.run([&] { return Image<std::uint8_t>::copy_of(source.labels(worker.context, grid, resample).pixels); });
    return share(copy.storage(), io::Scalar::u8, grid.shape);
  });
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_images(module);
  module.def("locate", [](std::string_view locator, const io::Path& result) { return io::locate(locator, result); });
  module.def("write_csv", [](Worker& worker, const io::Path& path, const Dict& columns) {
    const Table table = table_of(columns);
    worker.save(path, [&](const io::Path& staged) { io::write_csv(staged, table); });
  });
  module.def("write_stl", [](Worker& worker, const io::Path& path, Any vertices, Any triangles) {
    const Mesh mesh{nb::cast<decltype(Mesh::vertices_mm)>(vertices), nb::cast<decltype(Mesh::triangles)>(triangles)};
    worker.save(path, [&](const io::Path& staged) { io::write_stl(staged, mesh); });
  });
  module.def("read_sequences", [](Worker& worker, const io::Path& path) {
    nb::list records;
    for (const io::Sequence& record : worker.run([&] { return io::read_sequences(path); })) {
      records.append(
          pack(text_of(record.id), text_of(record.letters), text_of(record.description), text_of(record.qualities)));
    }
    return to_python(records);
  });
  module.def("write_fasta",
             [](Worker& worker, const io::Path& path, const std::vector<std::array<std::string, 3>>& rows) {
               std::vector<io::Sequence> records;
               records.reserve(rows.size());
               for (const auto& [id, letters, description] : rows) records.push_back({id, description, letters});
               worker.save(path, [&](const io::Path& staged) { io::write_fasta(staged, records); });
             });
}

}  // namespace biokern::python

// Spot detection and the comparison of gels.
#include "biokern/io/gel.hpp"

#include "io/summaries.hpp"
#include "python/src/values.hpp"

namespace biokern::python {
namespace {

/// y, then x.
using PointPair = std::pair<double, double>;
/// The kind's number, and the points.
using EditTuples = std::vector<std::pair<int, std::vector<PointPair>>>;
/// Name, group, gel, and landmarks as points on the reference and on this image.
using SampleTuples =
    std::vector<std::tuple<std::string, std::string, std::string, std::vector<std::pair<PointPair, PointPair>>>>;

Point point_of(PointPair point) { return {point.second, point.first}; }

std::vector<gel::Edit> edits_of(const EditTuples& tuples) {
  std::vector<gel::Edit> edits;
  for (const auto& [kind, points] : tuples) {
    gel::Edit& edit = edits.emplace_back(static_cast<gel::Edit::Kind>(kind));
    std::ranges::transform(points, std::back_inserter(edit.points), point_of);
  }
  return edits;
}

std::vector<gel::Sample> samples_of(const SampleTuples& tuples) {
  std::vector<gel::Sample> samples;
  for (const auto& [name, group, gel, landmarks] : tuples) {
    samples.push_back({name, group, gel});
    for (const auto& [reference, other] : landmarks)
      samples.back().landmarks.push_back({point_of(reference), point_of(other)});
  }
  return samples;
}

std::vector<gel::KnownSpot> known_spots(const std::optional<io::Path>& path) {
  return path ? io::read_known_spots(*path) : std::vector<gel::KnownSpot>{};
}

Dict calibrated(Table table, const std::vector<gel::KnownSpot>& known) {
  gel::calibrate(table, known);
  return to_dict(table);
}

nb::any detect(Worker& worker, const Pixels& image, const EditTuples& tuples, const std::optional<io::Path>& known_path,
               const Dict& keywords) {
  const auto options = options_from<gel::Options>(keywords);
  const auto known = known_spots(known_path);
  const auto edits = edits_of(tuples);
  const gel::Result result =
      worker.run([&] { return gel::detect(worker.context, image.view<float>(), options, edits); });
  return pack(calibrated(gel::to_table(result), known), share(result.labels, 2, &worker.context),
              settings_of(result.settings));
}

nb::any compare(Worker& worker, const SampleTuples& sample_tuples, Any load, const EditTuples& tuples,
                const std::optional<io::Path>& known_path, const Dict& keywords) {
  const auto options = options_from<gel::CompareOptions>(keywords);
  const auto known = known_spots(known_path);
  const auto samples = samples_of(sample_tuples);
  const auto image = [&](Index i) {
    const nb::gil_scoped_acquire gil;
    const nb::object values = load(i);
    return Image<float>::copy_of(borrow_image<float>(values));
  };
  const gel::Comparison result =
      worker.run([&] { return gel::compare(worker.context, samples, image, options, edits_of(tuples)); });
  return pack(to_dict(gel::volume_table(samples, result)), calibrated(gel::differential_table(result), known),
              calibrated(gel::picking_table(samples, result), known), share(result.fused, 2),
              share(result.detection.labels, 2), from_json(io::summary_of(result)), settings_of(result.settings));
}

}  // namespace

void bind_gel(nb::module_& module) {
  using namespace nb::literals;
  publish<gel::Options>(module, "Detect");
  publish<gel::CompareOptions>(module, "Compare");
  module.def("gel_detect", detect, "worker"_a, "image"_a, "edits"_a, "known_spots"_a.none(), "keywords"_a);
  module.def("gel_compare", compare, "worker"_a, "samples"_a, "load"_a, "edits"_a, "known_spots"_a.none(),
             "keywords"_a);
  module.def("read_edits", [](const io::Path& path) {
    EditTuples tuples;
    for (const gel::Edit& edit : io::read_edits(path)) {
      tuples.push_back({static_cast<int>(edit.kind), {}});
      for (const auto [x, y] : edit.points) tuples.back().second.emplace_back(y, x);
    }
    return tuples;
  });
  module.def("write_edits", [](Worker& worker, const io::Path& path, const EditTuples& tuples) {
    worker.save(path, [&](const io::Path& staged) { io::write_edits(staged, edits_of(tuples)); });
  });
  module.def("read_design", [](const io::Path& path) {
    const io::Design design = io::read_design(path);
    nb::list rows;
    for (std::size_t i = 0; i < design.files.size(); ++i) {
      rows.append(pack(design.files[i], design.samples[i].name, design.samples[i].group, design.samples[i].gel));
    }
    return to_python(rows);
  });
  module.def("read_landmarks", [](const io::Path& path, const io::Path& design_path) {
    io::Design design = io::read_design(design_path);
    io::read_landmarks(path, design);
    std::vector<std::vector<std::pair<PointPair, PointPair>>> all;
    for (const gel::Sample& sample : design.samples) {
      all.emplace_back();
      for (const auto [reference, other] : sample.landmarks)
        all.back().push_back({{reference.y, reference.x}, {other.y, other.x}});
    }
    return all;
  });
}

}  // namespace biokern::python

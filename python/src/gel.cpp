// Spot detection and the comparison of gels.
#include "biokern/io/gel.hpp"

#include "python/src/tasks.hpp"
#include "tasks/gel/compare.hpp"
#include "tasks/gel/detect.hpp"

namespace biokern::python {
namespace {

/// y, then x.
using PointPair = std::pair<double, double>;
/// The kind's number, and the points.
using EditTuples = std::vector<std::pair<int, std::vector<PointPair>>>;
/// Name, group, gel, landmarks as points on the reference and on this image, subject and batch.
using SampleTuples = std::vector<std::tuple<std::string, std::string, std::string,
                                            std::vector<std::pair<PointPair, PointPair>>, std::string, std::string>>;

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
  for (const auto& [name, group, gel, landmarks, subject, batch] : tuples) {
    samples.push_back({name, group, gel, {}, subject, batch});
    for (const auto& [reference, other] : landmarks)
      samples.back().landmarks.push_back({point_of(reference), point_of(other)});
  }
  return samples;
}

Dict detect(Worker& worker, Any image, const EditTuples& edits, const Dict& keywords) {
  tasks::GelDetect task;
  task.image = source_of(image, "image");
  task.review.edits = edits_of(edits);
  const Dict record = perform(worker, task, keywords);
  return named({{"spots", to_dict(task.spots)},
                {"labels", share(task.result.labels, 2, &worker.context)},
                {"grid", to_dict(task.scan.header.geometry)}},
               record);
}

/// Of a design sheet, or else of `samples` with their `images`.
Dict compare(Worker& worker, const io::Path& design, const SampleTuples& samples, const std::vector<nb::any>& images,
             const EditTuples& edits, const Dict& keywords) {
  tasks::GelCompare task;
  task.design = design;
  task.samples = samples_of(samples);
  for (std::size_t i = 0; i < images.size(); ++i)
    task.images.push_back(source_of(images[i], task.samples.at(i).name.c_str()));
  task.review.edits = edits_of(edits);
  const Dict record = perform(worker, task, keywords);
  return named({{"volumes", to_dict(task.volumes)},
                {"differential", to_dict(task.differential)},
                {"picking", to_dict(task.picking)},
                {"positions", to_dict(task.positions)},
                {"images", to_dict(task.image_table)},
                {"fused", share(task.result.fused, 2)},
                {"labels", share(task.result.detection.labels, 2)}},
               record);
}

}  // namespace

void bind_gel(nb::module_& module) {
  publish_task<tasks::GelDetect>(module, "Detect", {"edits", "known-spots"});
  publish_task<tasks::GelCompare>(module, "Compare", {"landmarks", "edits", "known-spots"});
  module.def("gel_detect", detect);
  module.def("gel_compare", compare);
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
  module.def("read_design", [](const io::Path& path, const io::Path& landmarks) {
    io::Design design = io::read_design(path);
    if (!landmarks.empty()) io::read_landmarks(landmarks, design);
    std::vector<Dict> rows;
    for (std::size_t i = 0; i < design.files.size(); ++i) {
      const gel::Sample& sample = design.samples[i];
      nb::list marks;
      for (const auto [reference, other] : sample.landmarks)
        marks.append(pack(pack(reference.y, reference.x), pack(other.y, other.x)));
      rows.push_back(named({{"image", to_python(design.files[i])},
                            {"group", text_of(sample.group.empty() ? "standard" : sample.group)},
                            {"name", text_of(sample.name)},
                            {"gel", text_of(sample.gel)},
                            {"landmarks", marks},
                            {"subject", text_of(sample.subject)},
                            {"batch", text_of(sample.batch)}}));
    }
    return rows;
  });
}

}  // namespace biokern::python

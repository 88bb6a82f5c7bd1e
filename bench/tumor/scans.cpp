#include "tumor/scans.hpp"

#include "biokern/io.hpp"
#include "harness/bench.hpp"
#include "tumor/energy.hpp"
#include "tumor/hints.hpp"

namespace biokern::bench {
namespace {

Scan load(const std::string& name, const std::array<tumor::SlicePoint, 2>& line, const Box& box) {
  const std::filesystem::path path = real_data(name);
  if (path.empty()) return {};
  Context context({Backend::cpu});
  Image<float> image = io::to_grey(context, io::read(context, path));
  tumor::Stroke stroke = tumor::draw_stroke(image.shape(), tumor::Seed::object, line);
  return {std::move(image), std::move(stroke), box};
}

}  // namespace

Scan liver_ct() {
  return load("tumor/ircad-17/ct", {{{252, 172, 20}, {308, 169, 20}}}, {{225, 350}, {130, 215}, {1, 35}});
}

Scan brain_mri() {
  return load("tumor/brain/brats1-flair.nii.gz", {{{153, 125, 73}, {161, 157, 73}}},
              {{108, 195}, {66, 194}, {22, 107}});
}

maxflow::Graph<maxflow::Capacity> graph_of(const Scan& scan, const Box& within, const tumor::Options& options) {
  Context context({Backend::cpu});
  const Image<tumor::Hint> hints = tumor::mark_seeds(context, scan.prompt(within), within, false);
  const ImageView<const float> pixels = scan.image.view().crop(within);
  if (options.method == Method::paper) return tumor::Energy(context, pixels, hints, nullptr, options).graph(hints);
  const Image<float> dense = Image<float>::copy_of(pixels);
  const tumor::Evidence evidence =
      tumor::weigh_evidence(context, std::array{dense.view()}, tumor::object_seeds(hints), options);
  return tumor::Energy(context, pixels, hints, &evidence, options).graph(hints);
}

}  // namespace biokern::bench

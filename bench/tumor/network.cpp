// One view of each network, beside ONNX Runtime.
#include <fmt/core.h>

#include "biokern/io.hpp"
#include "biokern/simulate/ct.hpp"
#include "harness/bench.hpp"
#include "tumor/features.hpp"

namespace biokern::embedded {
std::string_view volume_network();
std::string_view slice_network();
}  // namespace biokern::embedded

namespace biokern::bench {
namespace {

/// The peer rounds in its own way, so only the outlines are compared.
void add_peer(Comparison& table, Context& context, const std::string& type, const std::vector<tumor::Odds>& ours) {
  const auto timing =
      measure_python("tumor/onnx_peer.py", {scratch("weights.bin"), type, scratch("inputs.npy"), scratch("odds.npy")});
  if (!timing) return;
  const Image<float> theirs = io::to_grey(context, io::read(context, scratch("odds.npy")));
  double marked = 0;
  double shared = 0;
  for (Index i = 0; i < theirs.size(); ++i) {
    marked += (ours.at(i) > 0 ? 1 : 0) + (theirs[i] > 0 ? 1 : 0);
    shared += ours[i] > 0 && theirs[i] > 0 ? 2 : 0;
  }
  require(shared > 0.98 * marked, "ONNX Runtime");
  table.add(fmt::format("ONNX Runtime, {}, 1 thread", type), *timing,
            {.remark = fmt::format("Dice {:.4f}", shared / marked)});
}

const Benchmark inference("network", [] {
  Context host({Backend::cpu});
  const simulate::CtPhantom phantom = simulate::ct(host);
  for (const bool volume : {true, false}) {
    const tumor::Network& network = tumor::network(volume);
    Box box = *phantom.prompt.box;
    if (!volume) box.z = {20, 21};
    const auto inputs = tumor::features(tumor::to_grid(host, phantom.image.view().crop(box), network.grid), {});
    const tumor::Answers wanted = tumor::infer(host, network, inputs);
    Comparison table(fmt::format("The network on {} cells, {:.2f} G multiplications", to_string(network.grid),
                                 network.multiplications() / 1e9));
    io::write_bytes(scratch("weights.bin"), volume ? embedded::volume_network() : embedded::slice_network());
    const ImageView<const tumor::Activation> cells(inputs.data(), {tumor::kInputs, network.grid.size()});
    io::write(host, scratch("inputs.npy"), io::as_array(Image<tumor::Activation>::copy_of(cells)));
    for (const char* type : {"int8", "float"}) add_peer(table, host, type, wanted.odds);
    for (Contender& contender : contenders()) {
      tumor::Answers answers;
      const Measurement timing = measure([&] { answers = tumor::infer(contender.context, network, inputs); });
      require(answers == wanted, contender.name);
      table.add(contender.name, timing);
    }
  }
});

}  // namespace
}  // namespace biokern::bench

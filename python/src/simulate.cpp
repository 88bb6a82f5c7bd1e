// The phantoms, in the types that `biokern simulate` writes them in.
#include "biokern/simulate/ct.hpp"
#include "biokern/simulate/gel.hpp"
#include "biokern/simulate/pullback.hpp"
#include "biokern/simulate/rf.hpp"
#include "biokern/simulate/sequences.hpp"
#include "io/lumen/phantom.hpp"
#include "python/src/prompts.hpp"

namespace biokern::python {
namespace {

nb::any as_counts(Worker& worker, const Image<float>& image) {
  return share(io::to_scalar(worker.context, io::as_array(image), io::Scalar::u16));
}

void bind_gels(nb::module_& module) {
  publish<simulate::GelOptions>(module, "SimulateGel");
  module.def("simulate_gel", [](Worker& worker, const Dict& keywords) {
    const auto options = options_from<simulate::GelOptions>(keywords);
    const simulate::Gel gel = worker.run([&] { return simulate::gel(options); });
    return pack(as_counts(worker, gel.image), to_dict(to_table(gel.spots)));
  });
  module.def("simulate_study", [](Worker& worker, int replicates, const Dict& keywords) {
    const auto options = options_from<simulate::GelOptions>(keywords);
    validate({option("replicates", replicates, "", between(2, 50))});
    const simulate::GelStudy study = worker.run([&] { return simulate::gel_study(options, replicates); });
    nb::list images;
    for (const Image<float>& image : study.images) images.append(as_counts(worker, image));
    return pack(images, to_dict(to_table(study)));
  });
}

nb::any ct(Worker& worker, const Dict& keywords) {
  const auto options = options_from<simulate::CtOptions>(keywords);
  const simulate::CtPhantom phantom = worker.run([&] { return simulate::ct(worker.context, options); });
  return pack(share(io::to_scalar(worker.context, io::as_array(phantom.image, Placement{}), io::Scalar::i16)),
              share(io::as_array(phantom.truth, Placement{})), prompt_tuple(phantom.prompt));
}

nb::any pullback(Worker& worker, bool sepia, const Dict& keywords) {
  const auto options = options_from<simulate::PullbackOptions>(keywords);
  const auto phantom = worker.run([&] { return simulate::pullback(worker.context, options); });
  io::Array frames = worker.run([&] { return io::pullback_array(phantom, options, sepia); });
  frames.shape = {frames.extent().z, frames.extent().y, frames.extent().x};
  return pack(share(frames), share(phantom.lumen, 3), to_dict(phantom.truth));
}

nb::any rf(Worker& worker, const Dict& keywords) {
  const auto options = options_from<simulate::RfOptions>(keywords);
  const Image<float> frames = worker.run([&] { return simulate::rf(worker.context, options); });
  const auto [axial, lateral] = worker.run([&] { return simulate::rf_truth(options); });
  return pack(share(frames, 3), to_tuple(frames.spacing_mm), share(axial, 2), share(lateral, 2));
}

nb::any sequences(Worker& worker, const Dict& keywords) {
  const auto options = options_from<simulate::SequenceOptions>(keywords);
  const auto pairs = worker.run([&] { return simulate::sequences(options); });
  const auto text = [](const align::Cigar& cigar) { return align::to_string(cigar); };
  return pack(pairs.queries, pairs.targets, each(pairs.truth, +text));
}

}  // namespace

void bind_simulate(nb::module_& module) {
  bind_gels(module);
  publish<simulate::CtOptions>(module, "SimulateCt");
  publish<simulate::PullbackOptions>(module, "SimulatePullback");
  publish<simulate::RfOptions>(module, "SimulateRf");
  publish<simulate::SequenceOptions>(module, "SimulateSequences");
  module.def("simulate_ct", ct);
  module.def("simulate_pullback", pullback);
  module.def("simulate_rf", rf);
  module.def("simulate_sequences", sequences);
}

}  // namespace biokern::python

// `biokern maxflow`: the flow and the cut of a DIMACS grid instance.
#include "biokern/io/maxflow.hpp"

#include "biokern/io.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/staging.hpp"

namespace biokern::cli {
namespace {

Shape parse_shape(std::string_view text) {
  std::vector<Index> sizes;
  for (const std::string_view part : split(text, 'x')) sizes.push_back(to_integer(part).value_or(0));
  if (sizes.size() < 2 || sizes.size() > 3 || std::ranges::min(sizes) < 1) {
    refuse("'{}' is not a shape; write columns, rows and any slices, as in 512x512 or 256x256x119", text);
  }
  return {sizes[0], sizes[1], sizes.size() == 3 ? sizes[2] : 1};
}

class Maxflow : public Command {
 public:
  OptionList positionals() override { return {option("file", path_, "A DIMACS maximum-flow file").required()}; }

  OptionList flags() override {
    return {text_option(
                "shape", "The grid, such as 256x256x119, if the file has no 'c regulargrid' line",
                [this](std::string_view text) { shape_ = parse_shape(text); },
                [this] { return shape_ ? to_string(*shape_) : ""; }),
            option("cut", cut_path_, "Write the cut as an image, 1 on the source's side, and print no node lines"),
            option("verify", verify_, "Prove the answer optimal with an independent check"),
            option("max-nodes", max_nodes_, "Refuse grids with more nodes", between(1, 0x1p40))};
  }

  void run(Context& context) override {
    std::optional<io::StagedFile> image;
    if (!cut_path_.empty()) image.emplace(cut_path_, std::vector{path_});
    const io::DimacsGrid grid = io::read_dimacs(path_, shape_, max_nodes_);
    const maxflow::Cut cut = solve(context, grid);
    if (image) {
      io::write(context, image->path(), io::as_array(cut.object));
      image->commit();
    }
    print(solution(grid, cut));
  }

  bool fits_batch() override { return true; }

  void run_into(Context& context, const io::Path& folder) override {
    if (cut_path_.has_parent_path())
      refuse("cut is '{}', but in a batch it goes to the row's folder; give a name alone", cut_path_.string());
    Run run(context, "maxflow", {folder});
    run.add_input("graph", path_);
    const io::DimacsGrid grid = run.timed("read", [&] { return io::read_dimacs(path_, shape_, max_nodes_); });
    const maxflow::Cut cut = run.timed("compute", [&] { return solve(context, grid); });
    run.record(flags());
    run.summary() = {{"flow", cut.flow + grid.direct_flow}, {"source_nodes", std::ranges::count(cut.object, 1)}};
    io::write_bytes(run.file("solution.txt"), solution(grid, cut));
    if (!cut_path_.empty()) io::write(context, run.file(cut_path_), io::as_array(cut.object));
    run.finish();
  }

 private:
  maxflow::Cut solve(Context& context, const io::DimacsGrid& grid) const {
    maxflow::Solver solver(context, grid.graph.view());
    maxflow::Cut cut = solver.solve();
    if (verify_) {
      if (const auto fault = maxflow::find_fault(grid.graph.view(), cut, solver.residuals()))
        fail("the check failed: {}", *fault);
    }
    return cut;
  }

  [[nodiscard]] std::string solution(const io::DimacsGrid& grid, const maxflow::Cut& cut) const {
    std::string text =
        fmt::format("c {} grid, {} neighbours, {} nodes on the source's side{}\ns {}\n", to_string(cut.object.shape()),
                    grid.graph.neighbours, std::ranges::count(cut.object, 1), verify_ ? ", verified" : "",
                    cut.flow + grid.direct_flow);
    for (Index i = 0; cut_path_.empty() && i < cut.object.size(); ++i) {
      if (cut.object[i] != 0) fmt::format_to(std::back_inserter(text), "n {}\n", grid.node_number(i));
    }
    return text;
  }

  std::filesystem::path path_;
  std::filesystem::path cut_path_;
  std::optional<Shape> shape_;
  bool verify_ = false;
  Index max_nodes_ = io::kMaxDimacsNodes;
};

const Registered<Maxflow> registered({"maxflow", "Find the maximum flow and minimum cut of a DIMACS grid graph",
                                      "biokern maxflow liver.max --cut cut.nii.gz --verify"});

}  // namespace
}  // namespace biokern::cli

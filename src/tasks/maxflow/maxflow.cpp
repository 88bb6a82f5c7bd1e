#include "tasks/maxflow/maxflow.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {

OptionList Maxflow::describe_positionals() { return {option("file", file, "A DIMACS maximum-flow file").required()}; }

OptionList Maxflow::describe_flags() {
  return OptionList{
             option("shape", shape_, "The grid, such as 256x256x119, if the file has no 'c regulargrid' line"),
             option("cut", cut_path_, "Write the cut as an image, 1 on the source's side, and print no node lines"),
             option("max-nodes", max_nodes_, "Refuse grids with more nodes", between(1, 0x1p40))} +
         describe(options_);
}

void Maxflow::read(Run& run) {
  if (run.has_folder() && cut_path_.has_parent_path())
    refuse("--cut is '{}', but here it goes to the result's folder; give a name alone", cut_path_.string());
  if (!run.has_folder() && !cut_path_.empty()) staged_cut_.emplace(cut_path_, std::vector{file});
  run.add_input("graph", file);
  grid_ = io::read_dimacs(file, shape_, max_nodes_, true);
}

void Maxflow::compute(Run& run) {
  cut = solve(run.context, grid_.graph.view(), options_);
  if (grid_.has_lowered_edges && maxflow::largest_cut_edge(grid_.graph.view(), cut.object) == maxflow::kMaxEdge) {
    io::refuse_file(
        file,
        "its cut needs an edge above {0}, which could overflow; scale all capacities until such edges are below {0}",
        maxflow::kMaxEdge);
  }
  cut.flow += grid_.direct_flow;
  run.summary = {{"flow", cut.flow}, {"source_nodes", std::ranges::count(cut.object, 1)}};
  if (!staged_cut_) return;
  io::write(run.context, staged_cut_->path(), io::as_array(cut.object));
  staged_cut_->commit();
}

void Maxflow::save(Run& run) {
  io::write_bytes(run.file("solution.txt"), solution());
  if (!cut_path_.empty()) io::write(run.context, run.file(cut_path_), io::as_array(cut.object));
}

std::string Maxflow::solution() const {
  std::string text = fmt::format("c {} grid, {} neighbours, {} nodes on the source's side{}\ns {}\n",
                                 to_string(cut.object.shape()), grid_.graph.neighbours,
                                 std::ranges::count(cut.object, 1), options_.verify ? ", verified" : "", cut.flow);
  for (Index i = 0; cut_path_.empty() && i < cut.object.size(); ++i) {
    if (cut.object[i] != 0) fmt::format_to(std::back_inserter(text), "n {}\n", grid_.node_number(i));
  }
  return text;
}

}  // namespace biokern::tasks

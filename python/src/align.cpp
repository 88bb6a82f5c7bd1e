// Sequence alignment.
#include "tasks/align/align.hpp"

#include "python/src/keywords.hpp"

namespace biokern::python {

void bind_align(nb::module_& module) {
  publish<align::Options>(module, "Align");
  module.def("matrix_names", align::matrix_names);
  // The tuples keep the letters alive, and no other thread can change them.
  using Letters = nb::typed<nb::tuple, nb::str, nb::ellipsis>;
  module.def("align_pairwise",
             [](Worker& worker, const Letters& query_tuple, const Letters& target_tuple, const Dict& keywords) {
               const auto options = options_from<align::Options>(keywords);
               const auto queries = nb::cast<std::vector<std::string_view>>(query_tuple);
               const auto targets = nb::cast<std::vector<std::string_view>>(target_tuple);
               std::vector<std::string> cigars;
               const align::Result result = worker.run([&] {
                 align::Result found = tasks::align_in_memory(worker.context, queries, targets, options);
                 cigars.reserve(found.cigars.size());
                 for (const align::CigarView cigar : found.cigars) cigars.push_back(align::to_string(cigar));
                 return found;
               });
               return named({{"scores", copy_of<double>(result.scores)},
                             {"cigars", to_python(cigars)},
                             {"settings", settings_of(result.settings)}});
             });
  module.def(
      "align_search",
      [](Worker& worker, const Letters& query_tuple, const std::optional<Letters>& target_tuple,
         const std::optional<std::string>& names, const Dict& keywords) {
        const auto options = options_from<align::Options>(keywords);
        const auto queries = nb::cast<std::vector<std::string_view>>(query_tuple);
        const auto targets = nb::cast<std::vector<std::string_view>>(target_tuple ? *target_tuple : query_tuple);
        const tasks::HitTable result = worker.run([&] {
          return tasks::search_in_memory(worker.context, queries,
                                         target_tuple ? std::optional<align::Sequences>(targets) : std::nullopt,
                                         options, names ? io::parse_columns(*names) : io::Columns());
        });
        std::vector<double> scores;
        std::ranges::transform(result.found.hits, std::back_inserter(scores), &align::Hit::score);
        return named({{"scores", copy_of<double>(scores)},
                      {"cigars", to_python(result.cigars)},
                      {"table", to_dict(result.table)},
                      {"settings", settings_of(result.found.settings)}});
      },
      nb::arg("worker"), nb::arg("queries"), nb::arg("targets").none(), nb::arg("columns").none(), nb::arg("keywords"));
}

}  // namespace biokern::python

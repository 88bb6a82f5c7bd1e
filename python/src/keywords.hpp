// Options as keywords: Python's own values go in, and plain settings come out.
#pragma once

#include "python/src/values.hpp"

namespace biokern::python {

/// Throws a TypeError if there is none.
[[nodiscard]] const Option& option_for(std::string_view keyword, std::initializer_list<const OptionList*> lists);

/// Stores a value of the option's kind, in NumPy's order, or a text in its notation. The open or negative ends of
/// slices count from `grid`. Throws a TypeError for a value of the wrong type, and InvalidInput for one out of bounds.
void store(const Option& option, nb::handle value, Shape grid = {});
/// None leaves an option as it is.
void store(const Dict& keywords, const OptionList& options);

/// A box, a spacing or the like that is no option; `Field` is as for `option`.
template <class Field>
[[nodiscard]] Field value_of(const char* name, nb::handle value, Shape grid = {}) {
  Field field;
  if (!value.is_none()) store(option(name, field, ""), value, grid);
  return field;
}

/// Slices for the last `rank` axes.
[[nodiscard]] nb::any slices_of(const Box& box, int rank = 3);

/// Default options with `keywords` applied.
template <class Options>
[[nodiscard]] Options options_from(const Dict& keywords) {
  Options options;
  if (!keywords.empty()) store(keywords, describe(options));
  return options;
}

/// As in result.json.
[[nodiscard]] nb::any setting_of(const Option& option);
/// The same for each, by keyword.
[[nodiscard]] Dict to_dict(const OptionList& options);

/// For options outside a task. They are described once for each thread, since that costs more than a small call.
template <class Options>
[[nodiscard]] Dict settings_of(Options options) {
  thread_local Options held;
  thread_local const OptionList described = describe(held);
  held = std::move(options);
  return to_dict(described);
}

/// For each option, the arguments of a `biokern._options.Option`.
[[nodiscard]] nb::any descriptions_of(const OptionList& options);

/// Adds to the module's `KEYWORDS` those of a function, but for the parameters that it names itself.
void publish(nb::module_& module, const char* name, OptionList options,
             std::initializer_list<std::string_view> own = {});

template <class Options>
void publish(nb::module_& module, const char* name) {
  Options options;
  publish(module, name, describe(options));
}

}  // namespace biokern::python

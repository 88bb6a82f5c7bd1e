#include "python/src/keywords.hpp"

#include <fmt/format.h>

#include <cmath>

#include "biokern/core/option_value.hpp"
#include "core/text.hpp"

namespace biokern::python {
namespace {

using Kind = Option::Kind;
using Value = Option::Value;
using Items = std::vector<nb::object>;

struct Words {
  const char* name;
  const char* wanted;
};

/// In the order of Kind.
constexpr std::array<Words, 13> kKinds{{{"flag", "True or False"},
                                        {"integer", "a whole number"},
                                        {"number", "a number"},
                                        {"text", "text"},
                                        {"path", "a path"},
                                        {"range", "a range or a slice"},
                                        {"box", "slices, as np.s_[40:55, 200:260, 120:180] gives"},
                                        {"point", "(y, x)"},
                                        {"spacing", "(y, x) or (z, y, x)"},
                                        {"line", "points as (y, x) or (z, y, x)"},
                                        {"pin", "(frame, y, x)"},
                                        {"extent", "(samples, lines)"},
                                        {"shape", "(y, x) or (z, y, x)"}}};

/// Empty for a text, and for whatever cannot be iterated.
std::optional<Items> items_of(nb::handle value) {
  if (nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value) || nb::isinstance<nb::slice>(value)) return {};
  if (!nb::isinstance<nb::iterable>(value)) return {};
  Items items;
  for (const nb::handle item : value) items.push_back(nb::borrow(item));
  return items;
}

/// Turns one Python value into one of an option's kind.
class Converter {
 public:
  Converter(const Option& option, nb::handle value, Shape grid) : option_(option), value_(value), grid_(grid) {}

  [[nodiscard]] Value convert() const {
    switch (option_.kind) {
      case Kind::flag:
        return as<bool>(nb::hasattr(value_, "item") ? value_.attr("item")() : nb::borrow(value_));
      case Kind::integer:
        return as<std::int64_t>(value_);
      case Kind::number:
        return as<double>(value_);
      case Kind::range:
        return range(value_, grid_.z);
      case Kind::box:
        return box();
      case Kind::point:
      case Kind::extent: {
        const auto [first, second] = as<std::array<double, 2>>(value_);
        return option_.kind == Kind::point ? Value(Point{second, first}) : Value(Extent{first, second});
      }
      case Kind::spacing: {
        const auto [z, y, x] = axes<std::optional<double>>(value_, std::nullopt);
        return Spacing{x, y, z};
      }
      case Kind::shape: {
        const auto [z, y, x] = axes<Index>(value_, 1);
        return Shape{x, y, z};
      }
      case Kind::pin:
        if (nb::len_hint(value_) != 3) reject();
        return point(value_);
      case Kind::line: {
        Line line;
        for (const nb::object& item : items(value_)) line.push_back(point(item));
        return line;
      }
      default:
        if (option_.kind == Kind::text && nb::isinstance<nb::str>(value_)) return as<std::string>(value_);
        return as<io::Path>(value_).string();
    }
  }

 private:
  [[noreturn]] void reject() const {
    throw nb::type_error(fmt::format("{} is {} but must be {}", keyword_of(option_.name), nb::repr(value_).c_str(),
                                     kKinds.at(static_cast<std::size_t>(option_.kind)).wanted)
                             .c_str());
  }

  template <class T>
  [[nodiscard]] T as(nb::handle part) const {
    if (T result{}; nb::try_cast(part, result)) return result;
    reject();
  }

  [[nodiscard]] Items items(nb::handle part) const {
    if (auto all = items_of(part)) return std::move(*all);
    reject();
  }

  /// Along z, y and x, of which z may be left out.
  template <class T>
  [[nodiscard]] std::array<T, 3> axes(nb::handle part, T absent) const {
    const Items given = items(part);
    if (given.size() != 2 && given.size() != 3) reject();
    return {given.size() == 3 ? as<T>(given[0]) : absent, as<T>(given.end()[-2]), as<T>(given.back())};
  }

  [[nodiscard]] SlicePoint point(nb::handle part) const {
    const auto [z, y, x] = axes<double>(part, 0);
    if (z != std::floor(z) || std::abs(z) > 1e15)
      refuse("{} lies on slice {}, which is no whole number", keyword_of(option_.name), z);
    return {x, y, static_cast<Index>(z)};
  }

  /// Ends beyond `size` stay as they are, so that the method can refuse them.
  [[nodiscard]] Range range(nb::handle part, Index size) const {
    if (Index single = 0; option_.is_list && option_.kind == Kind::range && nb::try_cast(part, single))
      return {single, single + 1};
    if (!nb::hasattr(part, "step")) reject();
    if (as<std::optional<Index>>(part.attr("step")).value_or(1) != 1)
      refuse("{} must be a slice without a step", nb::repr(part).c_str());
    const auto end_at = [&](const char* name, Index open) {
      const Index end = as<std::optional<Index>>(part.attr(name)).value_or(open);
      return end < 0 ? end + size : end;
    };
    return {end_at("start", 0), end_at("stop", size)};
  }

  [[nodiscard]] Box box() const {
    const Items parts = items(value_);
    if (parts.size() != 3 && (parts.size() != 2 || grid_.z > 1)) {
      refuse("the box {} must be one slice for each axis, as np.s_[40:55, 200:260, 120:180] gives",
             nb::repr(value_).c_str());
    }
    return {range(parts.back(), grid_.x), range(parts.end()[-2], grid_.y),
            parts.size() == 3 ? range(parts[0], grid_.z) : Range{0, 1}};
  }

  const Option& option_;
  nb::handle value_;
  Shape grid_;
};

/// How deeply the first items nest.
int depth_of(nb::handle value) {
  const auto items = items_of(value);
  return !items ? 0 : items->empty() ? 1 : 1 + depth_of(items->front());
}

/// "name=value", or "name=1,2,4", for each entry of a mapping.
Items assignments_of(nb::handle mapping) {
  Items texts;
  for (const nb::handle name : mapping) {
    const nb::object value = mapping[name];
    std::vector<std::string> parts;
    for (const nb::object& part : items_of(value).value_or(Items{value}))
      parts.push_back(lower_case(nb::str(part).c_str()));
    texts.push_back(text_of(fmt::format("{}={}", nb::str(name).c_str(), fmt::join(parts, ","))));
  }
  return texts;
}

/// What is given for a list: one value, or several.
Items several(const Option& option, nb::handle value) {
  if (option.kind == Kind::text && nb::hasattr(value, "keys")) return assignments_of(value);
  const auto items = items_of(value);
  if (!items) return {nb::borrow(value)};
  const int depth_of_one = option.kind == Kind::line ? 2 : option.kind == Kind::box || option.kind == Kind::pin ? 1 : 0;
  const bool is_one =
      !items->empty() && !nb::isinstance<nb::str>(items->front()) && depth_of(items->front()) < depth_of_one;
  return is_one ? Items{nb::borrow(value)} : *items;
}

nb::object plain_to_python(const Value& plain) {
  if (const auto* flag = std::get_if<bool>(&plain)) return nb::bool_(*flag);
  if (const auto* integer = std::get_if<std::int64_t>(&plain)) return nb::int_(*integer);
  if (const auto* number = std::get_if<double>(&plain)) return nb::float_(*number);
  if (const auto* text = std::get_if<std::string>(&plain)) return text_of(*text);
  const auto* items = std::get_if<Value::List>(&plain);
  if (!items) return nb::none();
  nb::list list;
  for (const Value& item : *items) list.append(plain_to_python(item));
  return list;
}

}  // namespace

const Option& option_for(std::string_view keyword, std::initializer_list<const OptionList*> lists) {
  const auto spelled = [](char letter) { return letter == '-' ? '_' : letter; };
  for (const OptionList* options : lists) {
    for (const Option& option : *options) {
      if (std::ranges::equal(keyword, option.name, {}, {}, spelled)) return option;
    }
  }
  throw nb::type_error(fmt::format("unexpected keyword argument '{}'", keyword).c_str());
}

void store(const Option& option, nb::handle value, Shape grid) {
  const auto is_notation = [&](nb::handle item) { return option.kind > Kind::path && nb::isinstance<nb::str>(item); };
  if (!option.is_list) {
    return is_notation(value) ? option.parse(nb::cast<std::string_view>(value))
                              : option.set(Converter(option, value, grid).convert());
  }
  Value::List values;
  for (const nb::object& item : several(option, value)) {
    if (is_notation(item)) {
      option.set(values);
      option.parse(nb::cast<std::string_view>(item));
      values = std::get<Value::List>(option.read());
    } else {
      values.push_back(Converter(option, item, grid).convert());
    }
  }
  option.set(values);
}

void store(const Dict& keywords, const OptionList& options) {
  for (const auto [keyword, value] : keywords) {
    const Option& option = option_for(nb::cast<std::string_view>(keyword), {&options});
    if (!value.is_none()) store(option, value);
  }
}

nb::any slices_of(const Box& box, int rank) {
  const auto slice = [](Range range) { return nb::slice(nb::int_(range.begin), nb::int_(range.end), nb::none()); };
  return rank == 2 ? pack(slice(box.y), slice(box.x)) : pack(slice(box.z), slice(box.y), slice(box.x));
}

nb::any setting_of(const Option& option) { return to_python(plain_to_python(to_plain(option.read()))); }

Dict to_dict(const OptionList& options) {
  Dict values;
  for (const Option& option : options) values[keyword_of(option.name).c_str()] = setting_of(option);
  return values;
}

nb::any descriptions_of(const OptionList& options) {
  nb::list all;
  for (const Option& option : options) {
    all.append(named({{"name", text_of(keyword_of(option.name))},
                      {"kind", text_of(kKinds.at(static_cast<std::size_t>(option.kind)).name)},
                      {"is_list", nb::bool_(option.is_list)},
                      {"choices", to_python(option.choices)},
                      {"default", option.is_list ? nb::none() : nb::object(setting_of(option))},
                      {"help", text_of(option.help)}}));
  }
  return to_python(all);
}

void publish(nb::module_& module, const char* name, OptionList options, std::initializer_list<std::string_view> own) {
  std::erase_if(options, [&](const Option& option) { return std::ranges::count(own, option.name) > 0; });
  module.attr("KEYWORDS")[name] = descriptions_of(options);
}

}  // namespace biokern::python

#include "biokern/core/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern {
namespace {

using Kind = Option::Kind;
using Value = Option::Value;

void check_bounds(const Option& option, double value) {
  const auto& [low, high, excludes_low] = option.bounds;
  if (std::isfinite(value) && (excludes_low ? value > low : value >= low) && value <= high) return;
  const std::string wanted = value > high         ? fmt::format("at most {}", high)
                             : std::isfinite(low) ? fmt::format("{} {}", excludes_low ? "above" : "at least", low)
                                                  : "finite";
  refuse("{} is {} but must be {}", option.name, value, wanted);
}

void check(const Option& option, const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) check_bounds(option, static_cast<double>(*integer));
  if (const auto* number = std::get_if<double>(&value)) check_bounds(option, *number);
  const auto* text = std::get_if<std::string>(&value);
  if (text && !option.choices.empty() && std::ranges::count(option.choices, *text) == 0) {
    refuse("{} is '{}' but must be one of {}", option.name, *text, fmt::join(option.choices, ", "));
  }
}

template <class T>
Value to_value(T number) {
  if constexpr (std::is_integral_v<T>) return std::int64_t{number};
  // Through the shortest decimal text, so that 0.4f is stored as 0.4 and not as 0.4000000059604645.
  if constexpr (std::is_same_v<T, float>) return to_number(fmt::to_string(number)).value_or(number);
  return static_cast<double>(number);
}

template <class T>
T from_value(const Value& value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (const auto* number = std::get_if<double>(&value)) return static_cast<T>(*number);
  }
  return static_cast<T>(std::get<std::int64_t>(value));
}

template <class T>
Option number_option(std::string&& name, std::string&& help, Bounds bounds) {
  bounds.low = std::max(bounds.low, static_cast<double>(std::numeric_limits<T>::lowest()));
  bounds.high = std::min(bounds.high, static_cast<double>(std::numeric_limits<T>::max()));
  return {.name = std::move(name),
          .help = std::move(help),
          .kind = std::is_integral_v<T> ? Kind::integer : Kind::number,
          .bounds = bounds};
}

template <class T>
Option plain_option(std::string&& name, T& field, std::string&& help, Kind kind) {
  return {.name = std::move(name),
          .help = std::move(help),
          .kind = kind,
          .read = [&field] { return Value(field); },
          .write = [&field](const Value& value) { field = std::get<T>(value); }};
}

bool parse_flag(const std::string& name, std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  refuse("{} is '{}' but must be true or false", name, text);
}

}  // namespace

void Option::set(const Value& value) const {
  check(*this, value);
  try {
    write(value);
  } catch (const std::bad_variant_access&) {
    refuse("{} was given a value of the wrong type", name);
  } catch (const InvalidInput& error) {
    refuse("{}: {}", name, error.what());
  }
}

void Option::parse(std::string_view text) const {
  Value value = std::string(text);
  if (kind == Kind::flag) {
    value = parse_flag(name, text);
  } else if (kind == Kind::integer) {
    const auto integer = to_integer(text);
    if (!integer) refuse("{} is '{}' but must be a whole number", name, text);
    value = *integer;
  } else if (kind == Kind::number) {
    const auto number = to_number(text);
    if (!number) refuse("{} is '{}' but must be a number, with a point for decimals", name, text);
    value = *number;
  } else if (kind == Kind::list) {
    value = read();
    std::get<std::vector<std::string>>(value).emplace_back(text);
  }
  set(value);
}

std::string Option::format() const {
  return std::visit(
      []<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return {};
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          return fmt::to_string(fmt::join(value, " "));
        } else {
          return fmt::to_string(value);
        }
      },
      read());
}

OptionList operator+(OptionList first, const OptionList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void validate(const OptionList& options) {
  for (const Option& option : options) {
    if (option.kind == Kind::integer || option.kind == Kind::number) check(option, option.read());
  }
}

Option option(std::string name, bool& field, std::string help) {
  return plain_option(std::move(name), field, std::move(help), Kind::flag);
}

Option option(std::string name, std::vector<std::string>& field, std::string help) {
  return plain_option(std::move(name), field, std::move(help), Kind::list);
}

Option option(std::string name, std::string& field, std::string help) {
  return text_option(
      std::move(name), std::move(help), [&field](std::string_view text) { field = text; }, [&field] { return field; });
}

Option option(std::string name, std::filesystem::path& field, std::string help) {
  Option result = text_option(
      std::move(name), std::move(help), [&field](std::string_view text) { field = text; },
      [&field] { return field.string(); });
  result.kind = Kind::path;
  return result;
}

template <class T>
Option option(std::string name, T& field, std::string help, Bounds bounds) {
  Option result = number_option<T>(std::move(name), std::move(help), bounds);
  result.read = [&field] { return to_value(field); };
  result.write = [&field](const Value& value) { field = from_value<T>(value); };
  return result;
}

template <class T>
Option option(std::string name, std::optional<T>& field, std::string help, Bounds bounds) {
  Option result = number_option<T>(std::move(name), std::move(help), bounds);
  result.read = [&field] { return field ? to_value(*field) : Value{}; };
  result.write = [&field](const Value& value) {
    field = std::holds_alternative<std::monostate>(value) ? std::nullopt : std::optional(from_value<T>(value));
  };
  return result;
}

template Option option(std::string, int&, std::string, Bounds);
template Option option(std::string, std::int64_t&, std::string, Bounds);
template Option option(std::string, float&, std::string, Bounds);
template Option option(std::string, double&, std::string, Bounds);
template Option option(std::string, std::optional<int>&, std::string, Bounds);
template Option option(std::string, std::optional<std::int64_t>&, std::string, Bounds);
template Option option(std::string, std::optional<float>&, std::string, Bounds);
template Option option(std::string, std::optional<double>&, std::string, Bounds);

Option text_option(std::string name, std::string help, std::function<void(std::string_view)> parse,
                   std::function<std::string()> format) {
  return {.name = std::move(name),
          .help = std::move(help),
          .read =
              [format = std::move(format)] {
                std::string text = format();
                return text.empty() ? Value{} : Value(std::move(text));
              },
          .write =
              [parse = std::move(parse)](const Value& value) {
                if (!std::holds_alternative<std::monostate>(value)) parse(std::get<std::string>(value));
              }};
}

Option method_option(Method& field) {
  return choice("method", field, {"default", "paper"}, "Our best variant, or the published method");
}

}  // namespace biokern

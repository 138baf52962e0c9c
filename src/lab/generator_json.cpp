#include "lab/generator_json.h"

#include <cmath>
#include <limits>

#include "base/text.h"
#include "format/values/value_text.h"
#include "lab/spec_object.h"

namespace icekeel::lab {
namespace {

constexpr std::int64_t max_numbers = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t max_days = 1'000'000;
/// A batch of such values stays far below the 2 GiB that an Arrow array can hold.
constexpr std::size_t max_text_bytes = 4096;

void check_length(std::string_view text) {
  if (text.size() > max_text_bytes) fail_spec(fmt::format("it is longer than {} bytes", max_text_bytes));
}

Value parse_literal(const Type& type, const Json& json) {
  if (json.is_null()) return {};
  const std::string text = scalar_text(json);
  check_length(text);
  auto value = type.is_nested() ? std::nullopt : parse_value(type, text);
  if (!value) fail_spec(fmt::format("'{}' is not a value of the type {}", text, to_string(type)));
  return *std::move(value);
}

std::vector<TemplatePart> parse_template(const Json& json) {
  const std::string whole = scalar_text(json);
  check_length(whole);
  constexpr std::string_view by_modulus = "{int_mod:";
  std::vector<TemplatePart> parts(1);
  for (std::string_view rest = whole; !rest.empty();) {
    if (!rest.starts_with("{id}") && !rest.starts_with(by_modulus)) {
      parts.back().text += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    const auto close = rest.find('}');
    parts.back().modulus =
        rest.starts_with("{id}")
            ? max_numbers
            : parse_integer(rest.substr(by_modulus.size(), close - by_modulus.size())).value_or(0);
    if (close == std::string_view::npos || *parts.back().modulus <= 0)
      fail_spec("{int_mod:N} needs a positive whole number for N");
    parts.emplace_back();
    rest.remove_prefix(close + 1);
  }
  return parts;
}

std::int64_t parse_day(const Json& json) {
  return std::get<std::int64_t>(parse_literal({.kind = TypeKind::date}, json));
}

}  // namespace

Generator parse_generator(const Json& json, const Type& type, std::int64_t usual_dates) {
  const SpecObject gen(json);
  // The kind "null" is easily written without its quotes.
  if (json.contains("kind") && json["kind"].is_null()) return {};
  gen.require("kind");
  // In the order of GeneratorKind.
  Generator made{.kind = static_cast<GeneratorKind>(
                     *gen.one_of("kind", {"null", "inferred", "sequence", "int_mod", "rand_int",
                                          "rand_double", "choice", "skew_partition", "template", "uuid",
                                          "now", "ts_recent_days", "date_sequence", "date_random"}))};
  const auto only_span = [&](const std::string& key, std::int64_t most) {
    gen.allow({"kind", key});
    gen.require(key);
    return *gen.whole(key, 1, most);
  };
  switch (made.kind) {
    case GeneratorKind::int_mod: made.span = only_span("mod", max_numbers); break;
    case GeneratorKind::rand_int: made.span = only_span("max", max_numbers); break;
    case GeneratorKind::ts_recent_days: made.span = only_span("days", max_days); break;
    case GeneratorKind::rand_double:
      gen.allow({"kind", "max"});
      gen.require("max");
      made.span = std::llround(*gen.number("max", 0.01, 1e15) * 100);
      break;
    case GeneratorKind::choice:
    case GeneratorKind::skew_partition:
      gen.allow({"kind", "values"});
      gen.each("values", [&](const Json& value) { made.values.push_back(parse_literal(type, value)); });
      break;
    case GeneratorKind::text_template:
      gen.allow({"kind", "template"});
      made.parts = gen.read("template", parse_template);
      break;
    case GeneratorKind::date_sequence:
      gen.allow({"kind", "start", "distinct"});
      made.first_day = gen.read("start", parse_day);
      made.span = gen.whole("distinct", 1, max_days).value_or(usual_dates);
      break;
    case GeneratorKind::date_random:
      gen.allow({"kind", "start", "days_range"});
      gen.require("days_range");
      made.first_day = gen.read("start", parse_day);
      made.span = *gen.whole("days_range", 1, max_days);
      break;
    default: gen.allow({"kind"});
  }
  return made;
}

}  // namespace icekeel::lab

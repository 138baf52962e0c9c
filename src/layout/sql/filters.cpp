#include "layout/sql/filters.h"

#include <algorithm>
#include <map>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"

namespace icekeel::layout {
namespace {

/// Iceberg's `InclusiveMetricsEvaluator` gives up on longer lists.
constexpr std::size_t max_listed_values = 200;

constexpr std::string_view in_expression = "the column is inside a function or an expression";
constexpr std::string_view not_constant =
    "the column is compared with what is known only when the query runs";
constexpr std::string_view not_prefix = "a LIKE pattern starts with a wildcard";
constexpr std::string_view long_list = "an IN list has over 200 values, and Iceberg does not prune by those";

Filter column_filter(Test test, std::vector<Constant> values = {}) {
  return {.test = test, .values = std::move(values)};
}

Filter opaque_filter(std::string_view reason) {
  return {.test = Test::opaque, .reason = reason};
}

Test mirrored(Test test) {
  switch (test) {
    case Test::less: return Test::greater;
    case Test::greater: return Test::less;
    case Test::less_equal: return Test::greater_equal;
    case Test::greater_equal: return Test::less_equal;
    default: return test;
  }
}

/// Engines turn a test of a timestamp's date into a range of the timestamp.
Filter on_whole_days(Test test, const std::vector<Constant>& values) {
  std::vector<Filter> ranges;
  for (const Constant& value : values) {
    const auto day = as_instant(value);
    if (!day) return column_filter(test, values);
    Constant next = *day;
    next.epoch_micros += micros_per_day;
    if (test == Test::greater || test == Test::less_equal)
      return column_filter(test == Test::greater ? Test::greater_equal : Test::less, {next});
    if (test != Test::in) return test == Test::not_in ? Filter{} : column_filter(test, {*day});
    ranges.push_back(all_of({column_filter(Test::greater_equal, {*day}), column_filter(Test::less, {next})}));
  }
  return any_of(std::move(ranges));
}

Filter on_column(Filter filter, const ColumnMatch& column) {
  if (filter.test == Test::is_null && column.is_padded) return {};
  if (filter.test >= Test::opaque) filter.column = column.path;
  for (Filter& term : filter.terms) term = on_column(std::move(term), column);
  return filter;
}

class FilterReader {
 public:
  FilterReader(const ColumnResolver& resolve, const ConstantContext& context)
      : resolve_(resolve), context_(context) {}

  Filter read(const Json& condition, bool is_negated) const {
    static const std::map<std::string, Test> comparisons = {
        {"COMPARE_EQUAL", Test::in},
        {"COMPARE_NOT_DISTINCT_FROM", Test::in},
        {"COMPARE_NOTEQUAL", Test::not_in},
        {"COMPARE_LESSTHAN", Test::less},
        {"COMPARE_LESSTHANOREQUALTO", Test::less_equal},
        {"COMPARE_GREATERTHAN", Test::greater},
        {"COMPARE_GREATERTHANOREQUALTO", Test::greater_equal}};
    const std::string type = text_or_empty(condition, "type");
    const std::string function = lowercase(text_or_empty(condition, "function_name"));
    const Json& children = list_or_empty(condition, "children");
    const auto part = [&](const char* key) { return &member_or_null(condition, key); };
    const auto as_written = [&](Test test) { return is_negated ? opposite(test) : test; };
    if (const auto found = comparisons.find(type); found != comparisons.end()) {
      const Test test = as_written(found->second);
      return fold_constant(*part("left"), context_) ? compare(mirrored(test), *part("right"), {part("left")})
                                                    : compare(test, *part("left"), {part("right")});
    }
    if (type == "COMPARE_BETWEEN") {
      std::vector<Filter> ends = {compare(as_written(Test::greater_equal), *part("input"), {part("lower")}),
                                  compare(as_written(Test::less_equal), *part("input"), {part("upper")})};
      return is_negated ? any_of(std::move(ends)) : all_of(std::move(ends));
    }
    if (is_column_reference(condition))
      return test_of(condition,
                     column_filter(Test::in, {{Constant::Kind::boolean, is_negated ? "false" : "true"}}));
    if (type == "SUBQUERY") return test_of(*part("child"), opaque_filter(not_constant));
    if (children.empty()) return {};
    if (type == "OPERATOR_NOT") return read(children[0], !is_negated);
    if (type.starts_with("CONJUNCTION_")) {
      std::vector<Filter> terms;
      for (const Json& child : children) terms.push_back(read(child, is_negated));
      return (type == "CONJUNCTION_AND") != is_negated ? all_of(std::move(terms)) : any_of(std::move(terms));
    }
    if (type == "OPERATOR_IS_NULL" || function == "is_null" || type == "OPERATOR_IS_NOT_NULL" ||
        function == "not_null")
      return compare(
          as_written(type == "OPERATOR_IS_NULL" || function == "is_null" ? Test::is_null : Test::not_null),
          children[0], {});
    std::vector<const Json*> operands;
    for (std::size_t i = 1; i < children.size(); ++i) operands.push_back(&children[i]);
    if (type == "COMPARE_IN" || type == "COMPARE_NOT_IN")
      return compare(as_written(type == "COMPARE_IN" ? Test::in : Test::not_in), children[0], operands);
    if (is_negated || operands.size() != 1) return mentions(condition);
    if (function == "~~") return like(children[0], children[1]);
    const bool is_prefix = function == "starts_with" || function == "startswith" || function == "^@";
    return is_prefix ? compare(Test::starts_with, children[0], operands) : mentions(condition);
  }

 private:
  Filter test_of(const Json& reference, const Filter& test) const {
    if (!is_column_reference(reference)) return mentions(reference);
    std::vector<Filter> terms;
    for (const ColumnMatch& column : resolve_(reference)) terms.push_back(on_column(test, column));
    return all_of(std::move(terms));
  }

  /// Records the first column in an expression that cannot prune.
  Filter mentions(const Json& expression) const {
    if (is_column_reference(expression)) return test_of(expression, opaque_filter(in_expression));
    if (!expression.is_structured() || expression.contains("subquery")) return {};
    for (const Json& part : expression) {
      if (Filter found = mentions(part); found.test != Test::always) return found;
    }
    return {};
  }

  Filter compare(Test test, const Json& subject, const std::vector<const Json*>& operands) const {
    const Json* dated = date_operand(subject);
    const Json& reference = dated != nullptr ? *dated : subject;
    if (operands.size() > max_listed_values) return test_of(reference, opaque_filter(long_list));
    std::vector<Constant> values;
    for (const Json* operand : operands) {
      if (auto value = fold_constant(*operand, context_)) {
        values.push_back(*std::move(value));
        continue;
      }
      const bool is_join = test == Test::in && is_column_reference(*operand);
      return is_join ? Filter{} : test_of(reference, opaque_filter(not_constant));
    }
    return test_of(reference, dated != nullptr && !values.empty() ? on_whole_days(test, values)
                                                                  : column_filter(test, values));
  }

  Filter like(const Json& subject, const Json& operand) const {
    auto pattern = fold_constant(operand, context_);
    if (!pattern || pattern->kind != Constant::Kind::text)
      return test_of(subject, opaque_filter(not_constant));
    const std::size_t wildcard = pattern->text.find_first_of("%_\\");
    if (wildcard == 0) return test_of(subject, opaque_filter(not_prefix));
    pattern->text = pattern->text.substr(0, wildcard);
    return test_of(subject,
                   column_filter(wildcard == std::string::npos ? Test::in : Test::starts_with, {*pattern}));
  }

  const ColumnResolver& resolve_;
  const ConstantContext& context_;
};

}  // namespace

Filter filter_of(const Json& condition, const ColumnResolver& resolve, const ConstantContext& context) {
  return FilterReader(resolve, context).read(condition, /*is_negated=*/false);
}

Filter all_of(std::vector<Filter> terms) {
  std::erase_if(terms, [](const Filter& term) { return term.test == Test::always; });
  if (terms.size() == 1) return std::move(terms.front());
  return {.test = terms.empty() ? Test::always : Test::all_of, .terms = std::move(terms)};
}

Filter any_of(std::vector<Filter> terms) {
  if (terms.empty() || std::ranges::contains(terms, Test::always, &Filter::test)) return {};
  if (terms.size() == 1) return std::move(terms.front());
  return {.test = Test::any_of, .terms = std::move(terms)};
}

bool is_column_reference(const Json& expression) {
  return !list_or_empty(expression, "column_names").empty();
}

}  // namespace icekeel::layout

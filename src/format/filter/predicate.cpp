#include "format/filter/predicate.h"

#include <algorithm>
#include <utility>

namespace icekeel::inline format {
namespace {

Predicate combine(Test test, std::vector<Predicate> terms) {
  const Test neutral = test == Test::all_of ? Test::always : Test::never;
  const Test decisive = test == Test::all_of ? Test::never : Test::always;
  Predicate combined{.test = test};
  for (Predicate& term : terms) {
    if (term.test == decisive) return {.test = decisive};
    if (term.test == test) {
      std::ranges::move(term.terms, std::back_inserter(combined.terms));
    } else if (term.test != neutral) {
      combined.terms.push_back(std::move(term));
    }
  }
  if (combined.terms.empty()) return {.test = neutral};
  if (combined.terms.size() == 1) return std::move(combined.terms.front());
  return combined;
}

bool sorts_before(const Value& a, const Value& b) {
  return std::is_lt(sql_order(a, b));
}

}  // namespace

Predicate all_of(std::vector<Predicate> terms) {
  return combine(Test::all_of, std::move(terms));
}

Predicate any_of(std::vector<Predicate> terms) {
  return combine(Test::any_of, std::move(terms));
}

Predicate column_test(Test test, int field_id, Type type, std::vector<Value> values) {
  if (values.empty() && test == Test::in) return {.test = Test::never};
  if (values.empty() && test == Test::not_in) test = Test::not_null;
  std::ranges::sort(values, sorts_before);
  return {.test = test, .field_id = field_id, .type = std::move(type), .values = std::move(values)};
}

Test opposite(Test test) {
  const int first = std::to_underlying(Test::is_null);
  return static_cast<Test>(first + ((std::to_underlying(test) - first) ^ 1));
}

Predicate replace_tests(const Predicate& predicate,
                        const std::function<Predicate(const Predicate&)>& replace) {
  if (predicate.test >= Test::opaque) return replace(predicate);
  if (predicate.terms.empty()) return predicate;
  std::vector<Predicate> terms;
  for (const Predicate& term : predicate.terms) terms.push_back(replace_tests(term, replace));
  return combine(predicate.test, std::move(terms));
}

void for_each_test(const Predicate& predicate, const std::function<void(const Predicate&)>& visit) {
  if (predicate.test >= Test::opaque) visit(predicate);
  for (const Predicate& term : predicate.terms) for_each_test(term, visit);
}

std::weak_ordering sql_order(const Value& a, const Value& b) {
  const auto* left = std::get_if<double>(&a);
  const auto* right = std::get_if<double>(&b);
  return left != nullptr && right != nullptr ? sql_order(*left, *right) : compare(a, b);
}

bool passes(const Predicate& test, const Value& value) {
  if (is_null(value)) return test.test == Test::is_null;
  const auto is_listed = [&] { return std::ranges::binary_search(test.values, value, sorts_before); };
  const auto has_prefix = [&] {
    return std::get<std::string>(value).starts_with(std::get<std::string>(test.values.front()));
  };
  switch (test.test) {
    case Test::not_null: return true;
    case Test::less: return sorts_before(value, test.values.front());
    case Test::greater_equal: return !sorts_before(value, test.values.front());
    case Test::greater: return sorts_before(test.values.front(), value);
    case Test::less_equal: return !sorts_before(test.values.front(), value);
    case Test::in: return is_listed();
    case Test::not_in: return !is_listed();
    case Test::starts_with: return has_prefix();
    case Test::not_starts_with: return !has_prefix();
    default: return false;
  }
}

}  // namespace icekeel::inline format

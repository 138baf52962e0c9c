#include "rows/write/column_metrics.h"

#include "base/text.h"
#include "format/values/transform_sources.h"

namespace icekeel::rows {
namespace {

constexpr char32_t last_before_surrogates = 0xd7ff;
constexpr char32_t first_after_surrogates = 0xe000;
constexpr char32_t last_code_point = 0x10ffff;

void record_bounds(const Field& field, const ColumnMetrics& metrics, std::size_t length, ContentFile& file) {
  std::optional<std::string> lower = encode_value(field.type, metrics.least);
  std::optional<std::string> upper = encode_value(field.type, metrics.greatest);
  if (field.type.kind == TypeKind::string) {
    lower = lower_text_bound(*lower, length);
    upper = upper_text_bound(*upper, length);
  } else if (field.type.kind == TypeKind::binary) {
    lower = lower->substr(0, length);
    upper = upper_bytes_bound(*upper, length);
  }
  file.has_bounds = file.has_bounds || lower || upper;
  if (lower) record_statistic(file.details.lower_bounds, field.id, std::move(*lower));
  if (upper) record_statistic(file.details.upper_bounds, field.id, std::move(*upper));
}

}  // namespace

void ColumnMetrics::widen(Value low, Value high) {
  if (is_null(least) || std::is_lt(compare(low, least))) least = std::move(low);
  if (is_null(greatest) || std::is_gt(compare(high, greatest))) greatest = std::move(high);
}

void record_metrics(const Column& column, const ColumnMetrics& metrics, const MetricsMode& mode,
                    ContentFile& file) {
  if (!mode.has_counts) return;
  const Field& field = *column.field;
  record_statistic(file.details.column_sizes, field.id, metrics.size_bytes);
  if (column.repeated) return;
  record_statistic(file.details.value_counts, field.id, metrics.values);
  record_statistic(file.details.null_value_counts, field.id, metrics.nulls);
  if (field.type.kind == TypeKind::float32 || field.type.kind == TypeKind::float64)
    record_statistic(file.details.nan_value_counts, field.id, metrics.nans);
  if (mode.has_bounds && !is_null(metrics.least))
    record_bounds(field, metrics, mode.bound_length.value_or(std::string::npos), file);
}

std::optional<std::string> lower_text_bound(std::string_view text, std::size_t length) {
  const std::string_view start = truncate_bytes({.kind = TypeKind::string}, text, length);
  return is_utf8(start) ? std::optional<std::string>(start) : std::nullopt;
}

std::optional<std::string> upper_text_bound(std::string_view text, std::size_t length) {
  std::optional<std::string> bound = lower_text_bound(text, length);
  if (!bound || bound->size() == text.size()) return bound;
  while (!bound->empty()) {
    const CodePoint ending = final_code_point(*bound);
    const char32_t last = *ending.value;
    bound->resize(bound->size() - ending.length);
    if (last < last_code_point)
      return *bound + to_utf8(last == last_before_surrogates ? first_after_surrogates : last + 1);
  }
  return std::nullopt;
}

std::optional<std::string> upper_bytes_bound(std::string_view bytes, std::size_t length) {
  std::string bound(bytes.substr(0, length));
  if (bound.size() == bytes.size()) return bound;
  while (bound.ends_with('\xff')) bound.pop_back();
  if (bound.empty()) return std::nullopt;
  bound.back() = static_cast<char>(static_cast<unsigned char>(bound.back()) + 1);
  return bound;
}

}  // namespace icekeel::rows

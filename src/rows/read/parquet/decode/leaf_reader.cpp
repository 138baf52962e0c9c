#include "rows/read/parquet/decode/leaf_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include <algorithm>

#include "base/error.h"
#include "base/vectorised.h"

namespace icekeel::rows {
namespace {

/// Levels and indices of this many slots stay in the processor's cache.
constexpr std::int64_t step_slots = 4096;

std::int64_t count_of(std::span<const std::uint32_t> levels, std::uint32_t level) {
  return vectorised([=] {
    std::uint32_t count = 0;
    for (const std::uint32_t other : levels) count += other == level ? 1 : 0;
    return count;
  });
}

[[noreturn]] void fail_too_few_rows() {
  fail_invalid("a column holds fewer rows than the footer says");
}

}  // namespace

std::int64_t LeafReader::fitting_rows(std::int64_t max_bytes) {
  return shape_.max_repetition > 0 ? INT64_MAX : values_->fitting_slots(reader_, max_bytes);
}

void LeafReader::read_slots(std::int64_t count, std::int64_t expected_values) {
  std::vector<std::uint32_t>& definition = levels_.definition;
  std::int64_t values = count;
  if (reader_.skip_definitions(shape_.max_definition, count)) {
    if (!definition.empty() || shape_.max_repetition > 0)
      definition.resize(levels_.slots + count, shape_.max_definition);
  } else {
    definition.resize(levels_.slots, shape_.max_definition);
    definition.resize(levels_.slots + count);
    reader_.read_definitions(std::span(definition).last(count));
    values = count_of(std::span(definition).last(count), shape_.max_definition);
    // The step's share of values is the best guess for the batch's.
    if (shape_.max_repetition == 0)
      expected_values = std::min(expected_values, expected_values * values / count / 4 * 5);
  }
  levels_.slots += count;
  if (values > 0) values_->append(reader_, values, expected_values);
}

void LeafReader::read_repeated(std::int64_t rows, std::int64_t batch_rows) {
  for (bool is_first = true;; is_first = false) {
    if (ahead_read_ == ahead_.size()) {
      ahead_.resize(std::min(reader_.slots_in_page(), step_slots));
      ahead_read_ = 0;
      if (ahead_.empty()) break;
      reader_.read_repetitions(ahead_);
    }
    std::span<const std::uint32_t> levels = std::span(ahead_).subspan(ahead_read_);
    if (is_first && levels.front() != 0) fail_invalid("a column starts in the middle of a row");
    const std::int64_t starts = count_of(levels, 0);
    const bool is_last = starts > rows;
    if (is_last) {
      std::size_t end = 0;
      while (levels[end] != 0 || rows-- > 0) ++end;
      levels = levels.first(end);
    }
    rows = is_last ? 0 : rows - starts;
    levels_.repetition.append_range(levels);
    ahead_read_ += levels.size();
    if (!levels.empty()) read_slots(std::ssize(levels), last_values_ > 0 ? last_values_ / 8 * 9 : batch_rows);
    if (is_last) break;
  }
  if (rows > 0) fail_too_few_rows();
}

void LeafReader::read(std::int64_t rows, std::int64_t batch_rows) {
  if (shape_.max_repetition > 0) return read_repeated(rows, batch_rows);
  while (rows > 0) {
    const std::int64_t count = std::min({rows, reader_.slots_in_page(), step_slots});
    if (count == 0) fail_too_few_rows();
    if (auto page = reader_.take_source_page()) page_starts_.push_back({levels_.slots, std::move(page)});
    read_slots(count, batch_rows);
    rows -= count;
  }
}

ArrayPtr LeafReader::finish(const LevelInfo& leaf) {
  const Outline outline = outline_of(levels_, leaf);
  // The builder holds a value for each slot of the greatest definition level, wherever that slot is.
  last_values_ = outline.length - outline.nulls;
  if (!levels_.repetition.empty() && last_values_ != count_of(levels_.definition, shape_.max_definition))
    fail_invalid("a column has garbled levels");
  levels_.slots = 0;
  levels_.definition.clear();
  levels_.repetition.clear();
  ArrayPtr array = values_->finish(outline);
  if (page_starts_.empty()) return array;
  const auto data = array->data()->Copy();
  data->buffers[1] = std::make_shared<PagedBuffer>(data->buffers[1], std::exchange(page_starts_, {}));
  return arrow::MakeArray(data);
}

}  // namespace icekeel::rows

#include "layout/forecast/model.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "rows/write/encode/parquet_settings.h"

namespace icekeel::layout {
namespace {

constexpr Code last_code = INT32_MAX - 1;

bool is_below(const Value& a, const Value& b) {
  return std::is_lt(sql_order(a, b));
}

Value as_bound(Value value, const CodedColumn& column) {
  if (auto* text = std::get_if<std::string>(&value); text != nullptr && column.bound_length)
    text->resize(first_code_points(*text, *column.bound_length).size());
  return value;
}

/// `x > 5` is `x >= 6` for whole numbers. That keeps it off the files that end at 5.
Predicate with_inclusive_start(const Predicate& test) {
  if (test.test != Test::greater) return test;
  Predicate inclusive = test;
  Value& value = inclusive.values.front();
  if (auto* whole = std::get_if<std::int64_t>(&value); whole != nullptr && *whole < INT64_MAX) ++*whole;
  if (auto* unscaled = std::get_if<Int128>(&value)) ++*unscaled;
  inclusive.test = Test::greater_equal;
  return inclusive.values == test.values ? test : inclusive;
}

/// The chance that two rows have the same value.
double collision_rate(std::span<const Value> sorted, double sample_rows) {
  double pairs = 0;
  for (const auto equal : sorted | std::views::chunk_by(std::equal_to()))
    pairs += static_cast<double>(equal.size()) * static_cast<double>(equal.size() - 1);
  return pairs / sample_rows / sample_rows;
}

void encode_column(CodedColumn& column, std::span<const Value> values, std::span<const BoundScan> scans,
                   double table_rows) {
  std::vector<Value>& dictionary = column.dictionary;
  std::ranges::copy_if(values, std::back_inserter(dictionary),
                       [](const Value& value) { return !is_null(value) && !is_nan(value); });
  std::ranges::sort(dictionary, is_below);
  column.density = collision_rate(dictionary, static_cast<double>(values.size())) + (1 / table_rows);
  const std::ptrdiff_t sampled = std::ssize(dictionary);
  for (const BoundScan& scan : scans) {
    for_each_test(scan.filter, [&](const Predicate& test) {
      if (test.field_id == column.id())
        std::ranges::copy_if(test.values, std::back_inserter(dictionary), std::not_fn(is_nan));
    });
  }
  for (Value& value : dictionary) value = as_bound(std::move(value), column);
  std::ranges::sort(dictionary | std::views::drop(sampled), is_below);
  std::ranges::inplace_merge(dictionary, dictionary.begin() + sampled, is_below);
  dictionary.erase(std::ranges::unique(dictionary).begin(), dictionary.end());
  dictionary.shrink_to_fit();

  std::vector<bool> is_sampled(dictionary.size());
  for (const Value& value : values) {
    const Code code = column.codes.emplace_back(column.code_of(value));
    if (code != null_code) is_sampled[code / 2] = true;
  }
  column.distinct_values = std::ranges::count(is_sampled, true);
  column.reach.resize(dictionary.size());
  for (Code index = static_cast<Code>(dictionary.size()) - 1, next = last_code; index >= 0; --index) {
    column.reach[index] = next;
    if (is_sampled[index]) next = 2 * index;
  }
}

/// The sample's greatest value stands only for those up to the table's greatest.
void limit_reach(Model& model) {
  for (const auto [index, column] : std::views::enumerate(model.columns)) {
    Code greatest = std::ranges::max(column.codes);
    for (const FileModel& file : std::views::join(model.current.by_partition))
      greatest = std::max(greatest, file.whole.box[index].high);
    for (Code& reach : column.reach) reach = std::min(reach, greatest);
  }
}

std::pair<Code, Code> interval_of(Test test, const Value& value, const CodedColumn& column) {
  const Code code = column.code_of(value);
  if (code == null_code) return {0, last_code};
  // A truncated literal is equal to values that lie on either side of it.
  const Code step = as_bound(value, column) == value ? 1 : 0;
  switch (test) {
    case Test::less: return {0, code - step};
    case Test::less_equal: return {0, code};
    case Test::greater: return {code + step, last_code};
    case Test::greater_equal: return {code, last_code};
    case Test::starts_with: return {code, column.code_of(std::get<std::string>(value) + '\xff')};
    default: return {code, code};
  }
}

Condition encode_filter(const Predicate& filter, const Model& model) {
  if (!filter.tests_column()) {
    Condition condition{filter.test};
    for (const Predicate& term : filter.terms) condition.terms.push_back(encode_filter(term, model));
    return condition;
  }
  const auto column = std::ranges::find(model.columns, filter.field_id, &CodedColumn::id);
  if (column == model.columns.end() || !column->has_bounds || filter.test == Test::not_null) return {};
  Condition condition{
      filter.test == Test::is_null ? Test::is_null : Test::in, {}, model.index_of(filter.field_id)};
  for (const Value& value : filter.values)
    condition.intervals.push_back(interval_of(filter.test, value, *column));
  std::ranges::sort(condition.intervals);
  return condition;
}

Block encode_block(const rows::RowGroupBounds& bounds, double bytes, const Model& model) {
  Block block{.rows = static_cast<double>(std::max<std::int64_t>(bounds.rows, 1)), .bytes = bytes};
  for (const auto [column, coded] : std::views::zip(model.columns, block.box)) {
    const auto found = bounds.columns.find(column.id());
    const ValueRange range = found != bounds.columns.end() ? found->second : ValueRange{};
    coded.has_null = range.may_have_null;
    if (!range.may_have_values) continue;
    coded.low = range.lower ? std::max(column.code_of(*range.lower), 0) : 0;
    coded.high = range.upper && !is_nan(*range.upper) ? column.code_of(*range.upper) : last_code;
  }
  return block;
}

FileSet encode_files(const TableSample& sample, const Model& model, const rows::ParquetSettings& parquet) {
  std::uint32_t bloom_columns = 0;
  for (const auto [index, column] : std::views::enumerate(model.columns)) {
    const auto settings = parquet.columns_by_field_id.find(column.id());
    if (settings != parquet.columns_by_field_id.end() && settings->second.has_bloom_filter)
      bloom_columns |= 1U << index;
  }
  FileSet files{std::vector<std::vector<FileModel>>(sample.partitions.size())};
  for (const SampledFile& file : sample.files) {
    FileModel& coded = files.by_partition[file.partition].emplace_back(
        FileModel{.whole = encode_block(file.whole, static_cast<double>(file.bytes), model),
                  .weight = file.weight,
                  .bloom_columns = file.predates_layout ? 0 : bloom_columns});
    double rows = 0;
    for (const rows::RowGroupBounds& group : file.row_groups)
      rows += coded.row_groups.emplace_back(encode_block(group, 0, model)).rows;
    for (Block& group : coded.row_groups) group.bytes = coded.whole.bytes * group.rows / rows;
  }
  return files;
}

/// By the lower-case name of a top-level column.
std::map<std::string, double> column_shares(const TableSample& sample, const Schema& schema) {
  std::map<std::string, double> shares;
  const double all = std::ranges::fold_left(std::views::values(sample.column_bytes), 0.0, std::plus());
  for (const Column& column : all_columns(schema)) {
    if (const auto found = sample.column_bytes.find(column.field->id);
        found != sample.column_bytes.end() && all > 0)
      shares[lowercase(column.path.front())] += found->second / all;
  }
  return shares;
}

double projection_of(const TableScan& scan, const std::map<std::string, double>& shares) {
  if (!scan.names || shares.empty()) return 1;
  double share = 0;
  for (const std::string& name : *scan.names) share += shares.contains(name) ? shares.at(name) : 0;
  return share;
}

Query encode_query(const BoundScan& scan, const Model& model, const analysis::TableAnalysis& analysis) {
  Query query{.condition = encode_filter(scan.filter, model),
              .shape = describe_shape(scan, analysis.metadata().current_schema())};
  for (const SampledPartition& sampled : model.partitions) {
    const analysis::PartitionStats& partition = analysis.stats.partitions[sampled.index];
    query.touches.push_back(might_match(scan.filter, analysis.spec_of(partition), partition.key));
  }
  for (const Predicate& term :
       scan.filter.test == Test::all_of ? std::span(scan.filter.terms) : std::span(&scan.filter, 1)) {
    if (term.test == Test::in && std::ranges::contains(model.columns, term.field_id, &CodedColumn::id))
      query.look_ups.emplace_back(model.index_of(term.field_id), term.values.size());
  }
  return query;
}

}  // namespace

Code CodedColumn::code_of(const Value& value) const {
  if (is_null(value) || is_nan(value)) return null_code;
  const Value bound = as_bound(value, *this);
  const auto found = std::ranges::lower_bound(dictionary, bound, is_below);
  return static_cast<Code>(2 * (found - dictionary.begin())) +
         (found != dictionary.end() && !is_below(bound, *found) ? 1 : 0);
}

bool Condition::might_match(const Box& box) const {
  const auto matches = [&](const Condition& term) { return term.might_match(box); };
  switch (test) {
    case Test::never: return false;
    case Test::all_of: return std::ranges::all_of(terms, matches);
    case Test::any_of: return std::ranges::any_of(terms, matches);
    case Test::is_null: return box[column].has_null;
    case Test::in: {
      const auto first =
          std::ranges::lower_bound(intervals, box[column].low, {}, &std::pair<Code, Code>::second);
      return first != intervals.end() && first->first <= box[column].high;
    }
    default: return true;
  }
}

std::size_t Model::index_of(int field_id) const {
  return std::ranges::find(columns, field_id, &CodedColumn::id) - columns.begin();
}

std::optional<Model> make_model(const analysis::TableAnalysis& analysis, std::span<const TableScan> scans,
                                std::span<const int> columns, const Resources& resources) {
  const Schema& schema = analysis.metadata().current_schema();
  const rows::ParquetSettings parquet = rows::parquet_settings(analysis.metadata(), FileContent::data);
  std::vector<Column> fields;
  for (const int id : columns) fields.push_back(find_column(schema, id).value());
  std::vector<Predicate> known_filters;
  for (const TableScan& scan : scans)
    known_filters.push_back(bind_scan(scan, schema, analysis.now_ms).filter);
  const TableSample sample = sample_table(analysis, fields, known_filters, resources);
  if (sample.values.front().empty()) return std::nullopt;

  const auto draw = [&](int field_id, std::uint64_t number) -> std::optional<Value> {
    const auto column = std::ranges::find(columns, field_id);
    if (column == columns.end()) return std::nullopt;
    const std::vector<Value>& values = sample.values[column - columns.begin()];
    const Value& value = values[number % values.size()];
    return is_null(value) ? std::nullopt : std::optional(value);
  };
  std::vector<BoundScan> bound;
  for (const TableScan& scan : scans) {
    BoundScan& one = bound.emplace_back(bind_scan(scan, schema, analysis.now_ms, draw, bound.size()));
    one.filter = replace_tests(one.filter, with_inclusive_start);
  }

  Model model{.partitions = sample.partitions,
              .file_bytes = sample.file_bytes,
              .target_file_bytes = static_cast<double>(analysis.thresholds.target_file_bytes),
              .row_group_bytes = static_cast<double>(parquet.row_group_bytes),
              .bloom_filter_bytes = static_cast<double>(parquet.bloom_filter_bytes)};
  const auto encode = [&](std::size_t i) {
    const MetricsMode mode = parquet.metrics.of(columns[i]);
    const Type& type = fields[i].field->type;
    const auto asks_for_latest = [&](const BoundScan& scan) {
      return scan.recent_columns.contains(columns[i]);
    };
    CodedColumn column{fields[i], mode.has_bounds && table::can_lay_out(type),
                       std::ranges::any_of(bound, asks_for_latest),
                       type.kind == TypeKind::string ? mode.bound_length : std::nullopt};
    encode_column(column, sample.values[i], bound, static_cast<double>(analysis.stats.data.records));
    return column;
  };
  resources.workers.map_in_order(fields.size(), encode, [&](std::size_t, CodedColumn column) {
    model.columns.push_back(std::move(column));
  });
  model.current = encode_files(sample, model, parquet);
  limit_reach(model);
  const std::map<std::string, double> shares = column_shares(sample, schema);
  std::vector<Query> queries;
  resources.workers.map_in_order(
      bound.size(), [&](std::size_t i) { return encode_query(bound[i], model, analysis); },
      [&](std::size_t i, Query query) {
        queries.emplace_back(std::move(query)).projection = projection_of(scans[i], shares);
      });
  model.queries = std::move(queries);
  return model;
}

}  // namespace icekeel::layout

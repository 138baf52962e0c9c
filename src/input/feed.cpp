#include "input/feed.h"

#include <algorithm>
#include <cassert>
#include <ranges>

#include "input/columns.h"
#include "input/feeds/debezium.h"
#include "input/input_reader.h"
#include "input/values/inference.h"

namespace icekeel::input {

Feed::Feed(std::vector<InputSource> sources, InputOptions options, std::vector<Field> known,
           const Resources& resources)
    : options_(std::move(options)),
      known_{.kind = TypeKind::structure, .fields = std::move(known)},
      resources_(resources),
      stored_(known_.fields) {
  const auto examine = [&](std::size_t i) {
    return in_input(sources[i].name, [&] { return examine_input(sources[i], options_, known_); });
  };
  resources.workers.map_in_order(sources.size(), examine, [&](std::size_t i, ExaminedInput input) {
    resources.events.progress("opening files", i + 1, sources.size());
    inputs_.push_back(std::move(input));
  });
}

Feed::Feed(rows::Batch rows, std::vector<Field> known, const Resources& resources)
    : Feed({}, {}, std::move(known), resources) {
  rows_ = std::move(rows);
}

Feed::~Feed() = default;

std::vector<Field> Feed::columns() {
  std::vector<Field> columns = columns_as_found();
  std::erase_if(columns, [&](const Field& column) {
    return std::ranges::any_of(inputs_,
                               [&](const ExaminedInput& input) { return input.dms.has(column.name); });
  });
  for (const ExaminedInput& input : inputs_) {
    if (!input.is_json && !options_.feed)
      in_input(input.source.name, [&] { check_has_no_totals(input.record); });
  }
  settle_types(columns);
  stored_.append_range(columns);
  return columns;
}

const InputSource& Feed::source(std::size_t input) const {
  return inputs_.at(input).source;
}

bool Feed::has_delimited_text() const {
  return std::ranges::any_of(inputs_,
                             [](const ExaminedInput& input) { return !input.is_parquet && !input.is_json; });
}

std::vector<Field> Feed::columns_as_found() {
  TypeInference texts{.known = &known_};
  TypeInference folders;
  for (ExaminedInput& input : inputs_) {
    observe_whole(input, resources_);
    texts.add(with_value_format_settled(input.record, input.expects_commas, options_));
    for (const FolderValue& value : std::views::reverse(input.source.folder_values)) {
      const std::array cells = {Cell{.kind = CellKind::object, .inside = 1}, folder_cell(value)};
      if (value.is_found) folders.add(cells.front());
    }
  }
  std::vector<Field> columns;
  std::vector<Field> of_texts = infer_columns(texts, options_);
  for (const ExaminedInput& input : inputs_)
    unite_columns(columns, input.is_parquet ? input.columns : std::exchange(of_texts, {}));
  check_digits_are_kept(texts, columns);
  folders = with_value_format_settled(std::move(folders), /*expects_commas=*/false, options_);
  for (const Field& field : infer_columns(folders, options_)) {
    if (!find_named(columns, field.name)) columns.push_back(field);
  }
  return columns;
}

bool Feed::is_empty() const {
  if (rows_) return rows_->rows == 0;
  return std::ranges::all_of(
      inputs_, [](const ExaminedInput& input) { return input.is_observed && input.record.objects == 0; });
}

bool Feed::may_have_new_columns() const {
  return std::ranges::any_of(inputs_, [&](const ExaminedInput& input) {
    const auto is_new = [&](const TypeInference& column) { return !find_named(known_.fields, column.name); };
    return input.is_json || input.is_parquet || !input.source.folder_values.empty() ||
           std::ranges::any_of(input.record.members, is_new);
  });
}

std::vector<std::string> Feed::absences(const std::vector<Field>& fields) const {
  std::vector<std::string> found;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto lacks_it = [&](const ExaminedInput& input) {
      const auto names_it = [&](const FolderValue& value) { return find_named(fields, value.name) == i; };
      return (input.is_parquet || input.record.objects > 0) && !input.has_column(fields, i) &&
             std::ranges::none_of(input.source.folder_values, names_it);
    };
    if (const auto input = std::ranges::find_if(inputs_, lacks_it); input != inputs_.end()) {
      found.push_back(fmt::format("the column '{}' is not in {}{}", fields[i].name,
                                  input->is_json && !input->is_observed ? "the first rows of " : "",
                                  input->source.name));
    }
  }
  return found;
}

void Feed::read(const std::vector<Field>& fields, const std::function<void(InputRows)>& consume,
                const std::set<int>& priority_ids) {
  if (rows_) {
    assert(std::ranges::equal(fields, known_.fields, {}, &Field::id, &Field::id));
    if (rows_->rows == 0) return;
    return consume({.batch = *rows_,
                    .places = {std::from_range, std::views::iota(std::int64_t{1}, rows_->rows + 1)},
                    .lacking = std::vector(rows_->rows, no_field)});
  }
  for (ExaminedInput& input : inputs_) {
    if (find_value_formats(input.record, fields, input.expects_commas).is_ambiguous)
      observe_whole(input, resources_);
  }
  std::size_t index = 0;
  std::optional<InputReader> reader;
  const auto next = [&]() -> std::optional<Job<InputRows>> {
    for (; index < inputs_.size(); reader.reset()) {
      auto job = in_input(source(index).name, [&] {
        if (!reader) reader.emplace(inputs_[index], fields, stored_, priority_ids);
        return reader->next(index);
      });
      if (job) return job;
      resources_.events.progress("reading files", ++index, inputs_.size());
    }
    return std::nullopt;
  };
  std::string source_table;
  run_in_stages<InputRows>(resources_, next, [&](InputRows rows) {
    in_input(source(rows.input).name, [&] { check_same_table(source_table, rows.source_table, options_); });
    if (rows.batch.rows > 0) consume(std::move(rows));
  });
}

std::string Feed::describe(std::size_t input, std::int64_t place) const {
  if (rows_) return fmt::format("the new rows, row {}", place);
  return fmt::format("{}, {} {}", inputs_.at(input).source.name, inputs_[input].is_parquet ? "row" : "line",
                     place);
}

void Feed::check_unchanged() const {
  const auto look = [&](std::size_t i) {
    input::check_unchanged(inputs_[i].source);
    return true;
  };
  resources_.workers.map_in_order(inputs_.size(), look, [](std::size_t, bool) {});
}

}  // namespace icekeel::input

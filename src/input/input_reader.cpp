#include "input/input_reader.h"

#include <arrow/array.h>

#include <numeric>
#include <ranges>

#include "base/json/json.h"
#include "input/values/column_builder.h"
#include "input/values/inference.h"

namespace icekeel::input {
namespace {

std::int64_t least_lacking(const std::vector<Field>& fields, const std::vector<Field>& stored,
                           const std::set<int>& excused) {
  std::vector<const Field*> given(fields.size());
  for (const Field& column : stored) {
    if (const auto place = find_named(fields, column.name)) given[*place] = &column;
  }
  std::int64_t least = no_field;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (given[i] == nullptr && !excused.contains(fields[i].id))
      least = std::min<std::int64_t>(least, fields[i].id);
    if (given[i] != nullptr && given[i]->type.is_nested())
      least = std::min(least, least_lacking(fields[i].type.fields, given[i]->type.fields, excused));
  }
  return least;
}

/// `fields`, and after them any of DMS's own columns that they lack.
std::vector<Field> with_dms_columns(const ExaminedInput& input, std::vector<Field> fields) {
  for (int id = -2; const std::string& name : {input.dms.operation, input.dms.commit_time}) {
    if (name.empty() || find_named(fields, name)) continue;
    const auto stored = find_named(input.columns, name);
    const bool is_timestamp = stored && input.columns[*stored].type.is_timestamp();
    fields.push_back({.id = id--,
                      .name = name,
                      .type = is_timestamp ? input.columns[*stored].type : Type{.kind = TypeKind::string}});
  }
  return fields;
}

/// Notes what DMS's own columns say. The rows have `fields`.
void note_dms_changes(const ExaminedInput& input, const std::vector<Field>& fields, InputRows& rows) {
  const auto column = [&](const std::string& name) {
    return name.empty() ? nullptr : rows.batch.columns[find_named(fields, name).value()].get();
  };
  const arrow::Array* operations = column(input.dms.operation);
  const arrow::Array* times = column(input.dms.commit_time);
  const DmsPositions positions(input.source.name, input.dms);
  for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
    try {
      rows.changes.push_back(dms_change(operations, row));
      rows.positions.push_back(positions.of(times, row, rows.places[row]));
    } catch (Error& error) {
      error.add_context(fmt::format("{} {}", input.is_parquet ? "row" : "line", rows.places[row]));
      throw;
    }
  }
}

/// Returns `fields`, with the values from Hive-style partition folders as the defaults of the columns that
/// the file lacks.
std::vector<Field> with_folder_values(const ExaminedInput& input, std::vector<Field> fields) {
  for (const FolderValue& value : std::views::reverse(input.source.folder_values)) {
    const auto place = find_named(fields, value.name);
    if (!place || fields[*place].type.is_nested() || input.has_column(fields, *place)) continue;
    const Type& type = fields[*place].type;
    const Value read = with_context(fmt::format("its folder for '{}'", value.name), [&] {
      return !value.text                     ? Value()
             : type.kind == TypeKind::string ? *value.text
                                             : ValueReader(type, {}, input.options).read(folder_cell(value));
    });
    fields[*place].write_default = to_text(to_json(type, read));
  }
  return fields;
}

std::map<int, ValueFormat> value_formats_of(const ExaminedInput& input, const std::vector<Field>& fields,
                                            const std::vector<Field>& stored) {
  std::map<int, ValueFormat> value_formats =
      find_value_formats(input.record, fields, input.expects_commas).columns;
  // A caller that asks for a column which will not be stored applies its own rules for null markers.
  for (const Field& field : fields) {
    if (!input.options.nulls.empty() || !find_named(stored, field.name))
      value_formats[field.id].ambiguous_nulls = 0;
  }
  return value_formats;
}

}  // namespace

/// What the jobs of one input share.
struct InputReader::Shared {
  const ExaminedInput& input;
  const std::set<int>& priority_ids;
  /// The wanted fields come first.
  Field record;
  std::size_t wanted = 0;
  std::map<int, ValueFormat> value_formats;
  /// For Parquet, the columns that are read.
  std::vector<Field> stored;
  /// The ids of the columns whose values come from partition folders.
  std::set<int> from_folders;
};

InputReader::InputReader(const ExaminedInput& input, const std::vector<Field>& fields,
                         const std::vector<Field>& stored, const std::set<int>& priority_ids) {
  const Type record{.kind = TypeKind::structure,
                    .fields = with_dms_columns(input, with_folder_values(input, fields))};
  shared_ = std::make_shared<Shared>(Shared{input, priority_ids, {.id = -1, .type = record}, fields.size()});
  for (const FolderValue& value : input.source.folder_values) {
    if (const auto place = find_named(fields, value.name)) shared_->from_folders.insert(fields[*place].id);
  }
  const auto has_it = [&](std::size_t i) { return input.has_column(fields, i); };
  if (input.options.ignores_extra_columns && (input.is_parquet || input.record.objects > 0) &&
      std::ranges::none_of(std::views::iota(0UZ, fields.size()), has_it))
    throw Error(ErrorKind::invalid, "the file has none of the table's columns",
                "Check that it is the right file.");
  const auto file = input.open();
  if (input.is_parquet) {
    shared_->stored = parquet_.emplace(file, shared_->record.type.fields, input.options).columns();
    return;
  }
  const io::ByteRange whole{0, file->size()};
  file->will_read({&whole, 1});
  shared_->value_formats = value_formats_of(input, fields, stored);
  text_ = input.open_text(file);
}

std::optional<Job<InputRows>> InputReader::next(std::size_t index) {
  auto job = parquet_ ? next_of_parquet() : next_of_text();
  if (!job) return job;
  job->run = [shared = shared_, index, run = std::move(job->run)] {
    const ExaminedInput& input = shared->input;
    return in_input(input.source.name, [&] {
      InputRows rows = run();
      if (input.options.feed == FeedTool::dms) note_dms_changes(input, shared->record.type.fields, rows);
      rows.batch.columns.resize(shared->wanted);
      rows.input = index;
      return rows;
    });
  };
  return job;
}

std::optional<Job<InputRows>> InputReader::next_of_parquet() {
  auto stored = parquet_->next();
  if (!stored) return std::nullopt;
  const std::size_t bytes = rows::memory_bytes(stored->batch);
  auto run = [shared = shared_, stored = *std::move(stored)] {
    const std::vector<Field>& fields = shared->record.type.fields;
    InputRows rows{.batch = conform(stored, shared->stored, fields, shared->input.options)};
    rows.places.resize(stored.batch.rows);
    std::ranges::iota(rows.places, stored.first_position + 1);
    rows.lacking.resize(stored.batch.rows, least_lacking(fields, shared->stored, shared->from_folders));
    return rows;
  };
  return Job<InputRows>{bytes, std::move(run)};
}

std::optional<Job<InputRows>> InputReader::next_of_text() {
  auto chunk = text_->next();
  if (!chunk) return std::nullopt;
  const std::size_t bytes = chunk->text.size();
  auto run = [shared = shared_, layout = text_->layout(), chunk = *std::move(chunk)] {
    InputRows rows;
    ColumnBuilder builder(shared->record, shared->value_formats, shared->input.options);
    builder.on_absence([&](const Field& field) {
      std::int64_t& lacking = rows.lacking.back();
      if (!shared->from_folders.contains(field.id) &&
          (lacking == no_field || shared->priority_ids.contains(field.id)))
        lacking = field.id;
    });
    for_each_row(shared->input, chunk, *layout, rows, [&](const Cell& record, std::int64_t line) {
      rows.lacking.push_back(no_field);
      builder.add(record);
      rows.places.push_back(line);
    });
    const rows::ArrayPtr records = builder.finish();
    rows.batch = {static_cast<const arrow::StructArray&>(*records).fields(), records->length()};
    return rows;
  };
  return Job<InputRows>{bytes, std::move(run)};
}

}  // namespace icekeel::input

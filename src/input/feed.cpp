#include "input/feed.h"

#include <arrow/array.h>

#include <numeric>

#include "base/json.h"
#include "base/text.h"
#include "input/columns.h"
#include "input/feeds/debezium.h"
#include "input/feeds/dms.h"
#include "input/parquet_rows.h"
#include "input/stages.h"
#include "input/text/text_file.h"
#include "input/values/column_builder.h"
#include "input/values/observed.h"
#include "rows/scratch_file.h"

namespace icekeel {
namespace {

void refuse_other_formats(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> others = {
      {{"PK\x03\x04", "a zip archive or an Excel workbook"},
       {"\xd0\xcf\x11\xe0", "an Excel workbook"},
       {"\xfd\x37zXZ", "compressed with xz"},
       {"Obj\x01", "an Avro file"},
       {"PARE", "an encrypted Parquet file"}}};
  for (const auto& [magic, what] : others) {
    if (!start.starts_with(magic) || (magic == "PARE" && is_utf8(start))) continue;
    throw Error(ErrorKind::unsupported, fmt::format("it is {}", what),
                "Save it as CSV, JSON or Parquet, which may be compressed with gzip, zstd, bzip2 or LZ4.");
  }
}

/// A name tells only what the contents cannot.
InputOptions options_for(const InputSource& source, InputOptions options) {
  const std::string name = lowercase(source.name);
  const auto is_named = [&](std::string_view ending) {
    return name.ends_with(ending) || name.substr(0, name.rfind('.')).ends_with(ending);
  };
  if (options.feed == FeedTool::debezium) options.format = InputFormat::jsonl;
  if (options.feed == FeedTool::dms) {
    // These are the defaults of its S3 endpoint.
    if (options.nulls.empty()) options.nulls = {"NULL"};
    options.delimiter = options.delimiter.value_or(',');
    options.header_line = 1;
  }
  if (!options.format && (is_named(".jsonl") || is_named(".ndjson"))) options.format = InputFormat::jsonl;
  if (!options.format && is_named(".json")) options.format = InputFormat::json;
  if (!options.format && is_named(".parquet")) options.format = InputFormat::parquet;
  return options;
}

/// As `for_each_record`, but of Debezium's events it gives the rows, and notes the rest in `noted`.
void for_each_row(const TextChunk& chunk, const TextLayout& layout, const InputOptions& options,
                  const std::vector<Field>& known, InputRows& noted, const RecordVisitor& visit) {
  if (options.feed != FeedTool::debezium) return for_each_record(chunk, layout, options, visit);
  DebeziumReader reader(known, options);
  for_each_record(chunk, layout, options, [&](const Cell& record, std::int64_t line) {
    auto event = reader.read(record);
    if (!event) return;
    check_same_table(noted.source_table, event->table, options);
    noted.changes.push_back(event->kind);
    noted.positions.push_back(std::move(event->position));
    visit(*event->row, line);
  });
}

std::vector<std::string> first_line_of(const std::shared_ptr<const InputFile>& file, InputOptions options) {
  options.has_header = false;
  TextFile text(file, options, {});
  const auto* layout = std::get_if<CsvLayout>(text.layout().get());
  if (layout == nullptr)
    throw Error(ErrorKind::invalid, "it is JSON, and DMS writes CSV or Parquet", "Check --feed.");
  const TextChunk chunk = text.next().value();
  std::vector<Cell> cells;
  CsvCursor cursor(chunk.text, layout->dialect, 1);
  cursor.next(cells);
  return {std::from_range,
          cells | std::views::transform([](const Cell& cell) { return std::string(cell.text); })};
}

Observed observe_chunk(const TextChunk& chunk, const TextLayout& layout, const InputOptions& options,
                       const Type& known) {
  Observed record{.known = &known};
  InputRows noted;
  for_each_row(chunk, layout, options, known.fields, noted,
               [&](const Cell& cell, std::int64_t) { record.add(cell); });
  return record;
}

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

Cell folder_cell(const FolderValue& value) {
  return {value.text ? CellKind::field : CellKind::null, 0, value.name,
          value.text ? std::string_view(*value.text) : ""};
}

}  // namespace

struct Feed::Input {
  InputSource source;
  InputOptions options;
  bool is_parquet = false;
  /// Of Parquet.
  std::vector<Field> columns;
  std::shared_ptr<const InputFile> inflated;
  /// Of text: all of it if `is_observed`, or else its first chunk.
  Observed record;
  bool is_observed = false;
  bool is_json = false;
  bool expects_commas = false;
  std::vector<std::string> warnings;
  DmsColumns dms;
  /// What a CSV file without a header holds, where that is not just the table's columns.
  std::optional<std::vector<Field>> unnamed_columns;

  TextFile open_text(const std::vector<Field>& known) const {
    return {open(), options, unnamed_columns ? *unnamed_columns : known};
  }

  /// `fields`, and after them any of DMS's own columns that they lack.
  std::vector<Field> with_dms_columns(std::vector<Field> fields) const {
    for (int id = -2; const std::string& name : {dms.operation, dms.commit_time}) {
      if (name.empty() || find_named(fields, name)) continue;
      const auto stored = find_named(columns, name);
      const bool is_timestamp = stored && columns[*stored].type.is_timestamp();
      fields.push_back({.id = id--,
                        .name = name,
                        .type = is_timestamp ? columns[*stored].type : Type{.kind = TypeKind::string}});
    }
    return fields;
  }

  /// Notes what DMS's own columns say, and keeps the first `wanted` of `fields`, which the rows have.
  void take_dms_columns(InputRows& rows, const std::vector<Field>& fields, std::size_t wanted) const {
    if (options.feed != FeedTool::dms) return;
    const auto column = [&](const std::string& name) {
      return name.empty() ? nullptr : rows.batch.columns[find_named(fields, name).value()].get();
    };
    const arrow::Array* operations = column(dms.operation);
    const arrow::Array* times = column(dms.commit_time);
    const DmsPositions positions(source.name, dms);
    for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
      try {
        rows.changes.push_back(dms_change(operations, row));
        rows.positions.push_back(positions.of(times, row, rows.places[row]));
      } catch (Error& error) {
        error.add_context(fmt::format("{} {}", is_parquet ? "row" : "line", rows.places[row]));
        throw;
      }
    }
    rows.batch.columns.resize(wanted);
  }

  std::shared_ptr<const InputFile> open() const { return inflated ? inflated : source.open(); }

  bool has_column(const std::vector<Field>& fields, std::size_t index) const {
    const auto is_it = [&](const auto& column) { return find_named(fields, column.name) == index; };
    return std::ranges::any_of(columns, is_it) || std::ranges::any_of(record.members, is_it);
  }

  /// `fields`, with what its folders say as the defaults of the columns that it lacks.
  std::vector<Field> with_folder_values(std::vector<Field> fields) const {
    for (const FolderValue& value : std::views::reverse(source.folder_values)) {
      const auto place = find_named(fields, value.name);
      if (!place || fields[*place].type.is_nested() || has_column(fields, *place)) continue;
      const Type& type = fields[*place].type;
      const Value read = with_context(fmt::format("its folder for '{}'", value.name), [&] {
        return !value.text                     ? Value()
               : type.kind == TypeKind::string ? *value.text
                                               : ValueReader(type, {}, options).read(folder_cell(value));
      });
      fields[*place].write_default = to_text(to_json(type, read));
    }
    return fields;
  }

  void note_layout(const TextLayout& layout) {
    if (const auto* json = std::get_if<JsonLayout>(&layout)) {
      is_json = true;
      if (json->wrapper && options.rows_in.empty()) {
        warnings.push_back(
            fmt::format("the rows are taken from its member '{}'; with --format jsonl, its object is one row",
                        json->wrapper->key));
      }
      return;
    }
    const auto& csv = std::get<CsvLayout>(layout);
    expects_commas = csv.dialect.delimiter == ';';
    for (const std::string& name : csv.names) {
      if (!name.empty()) record.members.push_back({.name = name});
    }
    if (csv.title_lines > 0) {
      warnings.push_back(fmt::format("passed over {} above the header; --header-line says otherwise",
                                     counted(csv.title_lines, "line")));
    }
  }
};

/// Gives the jobs of each input in turn.
class Feed::Reader {
 public:
  Reader(Feed& feed, const std::vector<Field>& fields, const std::set<int>& vital)
      : feed_(feed), fields_(fields), vital_(vital) {}

  std::optional<Job<InputRows>> next() {
    for (; index_ < feed_.inputs_.size(); ++index_) {
      const Input& input = feed_.inputs_[index_];
      auto job = in_input(input.source.name, [&] {
        if (!shared_) start(input);
        return input.is_parquet ? next_of_parquet() : next_of_text();
      });
      if (job) {
        job->run = [&input, shared = shared_, wanted = fields_.size(), run = std::move(job->run)] {
          return in_input(input.source.name, [&] {
            InputRows rows = run();
            input.take_dms_columns(rows, shared->record.type.fields, wanted);
            return rows;
          });
        };
        return job;
      }
      if (text_ && text_->has_guessed_encoding()) {
        feed_.warn_once(
            fmt::format("{}: it is not UTF-8, and was read as Windows-1252; --encoding says otherwise",
                        input.source.name));
      }
      feed_.resources_.events.progress("reading files", index_ + 1, feed_.inputs_.size());
      text_.reset();
      parquet_.reset();
      shared_.reset();
    }
    return std::nullopt;
  }

 private:
  /// What the jobs of one input share.
  struct Shared {
    const InputOptions& options;
    Field record;
    std::map<int, Spelling> spellings;
    std::vector<Field> stored;
    /// The ids of the columns that its folders give.
    std::set<int> from_folders;
  };

  void start(const Input& input) {
    shared_ = std::make_shared<Shared>(
        input.options, Field{.id = -1,
                             .type = {.kind = TypeKind::structure,
                                      .fields = input.with_dms_columns(input.with_folder_values(fields_))}});
    for (const FolderValue& value : input.source.folder_values) {
      if (const auto place = find_named(fields_, value.name))
        shared_->from_folders.insert(fields_[*place].id);
    }
    const auto has_it = [&](std::size_t i) { return input.has_column(fields_, i); };
    if (input.options.ignores_extra_columns && (input.is_parquet || input.record.objects > 0) &&
        std::ranges::none_of(std::views::iota(0UZ, fields_.size()), has_it))
      throw Error(ErrorKind::invalid, "it has none of the table's columns",
                  "Check that it is the right file.");
    const auto file = input.open();
    if (input.is_parquet) {
      shared_->stored = parquet_.emplace(file, shared_->record.type.fields, input.options).columns();
      return;
    }
    const ByteRange whole{0, file->size()};
    file->will_read({&whole, 1});
    shared_->spellings = find_spellings(input.record, fields_, input.expects_commas).columns;
    text_.emplace(file, input.options, input.unnamed_columns.value_or(feed_.known_.fields));
  }

  std::optional<Job<InputRows>> next_of_parquet() {
    auto rows = parquet_->next();
    if (!rows) return std::nullopt;
    const std::size_t bytes = memory_bytes(rows->batch);
    return Job<InputRows>{
        bytes, [shared = shared_, index = index_, rows = *std::move(rows)] {
          std::vector<std::int64_t> places(rows.batch.rows);
          std::ranges::iota(places, rows.first_position + 1);
          const std::vector<Field>& fields = shared->record.type.fields;
          return InputRows{
              conform(rows, shared->stored, fields, shared->options), index, std::move(places),
              std::vector(rows.batch.rows, least_lacking(fields, shared->stored, shared->from_folders))};
        }};
  }

  std::optional<Job<InputRows>> next_of_text() {
    auto chunk = text_->next();
    if (!chunk) return std::nullopt;
    const std::size_t bytes = chunk->text.size();
    return Job<InputRows>{
        bytes, [shared = shared_, layout = text_->layout(), index = index_, &vital = vital_,
                &known = feed_.known_.fields, chunk = *std::move(chunk)] {
          InputRows rows{.input = index};
          ColumnBuilder builder(shared->record, shared->spellings, shared->options);
          builder.on_absence([&](const Field& field) {
            std::int64_t& lacking = rows.lacking.back();
            if (!shared->from_folders.contains(field.id) && (lacking == no_field || vital.contains(field.id)))
              lacking = field.id;
          });
          for_each_row(chunk, *layout, shared->options, known, rows,
                       [&](const Cell& record, std::int64_t line) {
                         rows.lacking.push_back(no_field);
                         builder.add(record);
                         rows.places.push_back(line);
                       });
          const ArrayPtr records = builder.finish();
          rows.batch = {static_cast<const arrow::StructArray&>(*records).fields(), records->length()};
          return rows;
        }};
  }

  Feed& feed_;
  const std::vector<Field>& fields_;
  const std::set<int>& vital_;
  std::size_t index_ = 0;
  std::shared_ptr<Shared> shared_;
  std::optional<TextFile> text_;
  std::optional<ParquetRows> parquet_;
};

Feed::Feed(std::vector<InputSource> sources, InputOptions options, std::vector<Field> known,
           const RowResources& resources)
    : options_(std::move(options)),
      known_{.kind = TypeKind::structure, .fields = std::move(known)},
      resources_(resources) {
  resources.workers.map_in_order(
      sources.size(),
      [&](std::size_t i) { return in_input(sources[i].name, [&] { return examine(sources[i]); }); },
      [&](std::size_t i, Input input) {
        for (const std::string& warning : input.warnings)
          resources.events.warn(input.source.name + ": " + warning);
        resources.events.progress("opening files", i + 1, sources.size());
        inputs_.push_back(std::move(input));
      });
}

Feed::~Feed() = default;

void Feed::warn_once(const std::string& warning) {
  if (warned_.insert(warning).second) resources_.events.warn(warning);
}

Feed::Input Feed::examine(InputSource source) const {
  Input input{.options = options_for(source, options_), .record = {.known = &known_}};
  input.source = std::move(source);
  const auto file = input.open();
  ByteStream bytes(file);
  std::string piece = bytes.read(8);
  refuse_other_formats(piece);
  input.is_parquet = input.options.format == InputFormat::parquet || piece.starts_with("PAR1\x15");
  if (input.is_parquet) {
    if (bytes.is_compressed()) {
      const auto scratch = std::make_shared<ScratchFile>();
      for (; !piece.empty(); piece = bytes.read(mib)) scratch->append(piece);
      input.inflated = scratch;
    }
    input.columns = parquet_columns(input.inflated ? input.inflated : file);
    if (options_.feed == FeedTool::debezium)
      throw Error(ErrorKind::unsupported, "it is Parquet, and --feed debezium reads JSON",
                  "Use --delete-when and --order-by.");
    if (options_.feed)
      input.dms =
          dms_columns({std::from_range, input.columns | std::views::transform(&Field::name)}, known_.fields);
    return input;
  }
  if (options_.feed == FeedTool::dms) {
    input.unnamed_columns = dms_fields(first_line_of(file, input.options), input.source.name, known_.fields);
    input.options.has_header = !input.unnamed_columns;
  }
  TextFile text(file, input.options, input.unnamed_columns.value_or(known_.fields));
  input.note_layout(*text.layout());
  if (options_.feed == FeedTool::dms)
    input.dms = dms_columns(std::get<CsvLayout>(*text.layout()).names, known_.fields);
  input.record.add(observe_chunk(text.next().value(), *text.layout(), input.options, known_));
  input.is_observed = text.is_at_end();
  return input;
}

void Feed::observe_whole(Input& input) const {
  if (input.is_parquet || std::exchange(input.is_observed, true)) return;
  in_input(input.source.name, [&] {
    TextFile text = input.open_text(known_.fields);
    text.next();
    const auto next = [&]() -> std::optional<Job<Observed>> {
      auto chunk = text.next();
      if (!chunk) return std::nullopt;
      const std::size_t bytes = chunk->text.size();
      return Job<Observed>{bytes, [&, chunk = *std::move(chunk)] {
                             return observe_chunk(chunk, *text.layout(), input.options, known_);
                           }};
    };
    run_in_stages<Observed>(resources_, next, [&](const Observed& more) { input.record.add(more); });
  });
}

std::vector<Field> Feed::columns() {
  std::vector<Field> columns = columns_as_found();
  std::erase_if(columns, [&](const Field& column) {
    return std::ranges::any_of(inputs_, [&](const Input& input) { return input.dms.has(column.name); });
  });
  settle_types(columns);
  return columns;
}

const InputSource& Feed::source(std::size_t input) const {
  return inputs_.at(input).source;
}

bool Feed::has_delimited_text() const {
  return std::ranges::any_of(inputs_, [](const Input& input) { return !input.is_parquet && !input.is_json; });
}

std::vector<Field> Feed::columns_as_found() {
  std::vector<Field> columns;
  Observed folders;
  for (Input& input : inputs_) {
    observe_whole(input);
    for (const Observed& column : input.record.members) {
      const std::int64_t typed = column.numbers - column.codes + column.dates + column.booleans;
      if (column.texts == 0 || column.texts > 2 || typed <= column.texts ||
          find_named(known_.fields, column.name))
        continue;
      warn_once(
          fmt::format("{}: the column '{}' is taken as text for the sake of {}, perhaps in a row of units or "
                      "totals; --schema gives it a type, and then names the line",
                      input.source.name, column.name, counted(column.texts, "value")));
    }
    unite_columns(columns, input.is_parquet
                               ? input.columns
                               : infer_columns(input.record, input.expects_commas, input.options));
    for (const FolderValue& value : std::views::reverse(input.source.folder_values)) {
      const std::array cells = {Cell{.kind = CellKind::object, .inside = 1}, folder_cell(value)};
      if (value.is_found) folders.add(cells.front());
    }
  }
  if (inputs_.size() > 1 && std::ranges::none_of(inputs_, &Input::is_parquet)) {
    Observed all{.known = &known_};
    for (const Input& input : inputs_) all.add(input.record);
    keep_all_digits(columns, all);
  }
  for (const Field& field : infer_columns(folders, /*expects_commas=*/false, options_)) {
    if (!find_named(columns, field.name)) columns.push_back(field);
  }
  return columns;
}

bool Feed::is_empty() const {
  return std::ranges::all_of(
      inputs_, [](const Input& input) { return input.is_observed && input.record.objects == 0; });
}

bool Feed::may_have_new_columns() const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    const auto is_new = [&](const Observed& column) { return !find_named(known_.fields, column.name); };
    return input.is_json || input.is_parquet || !input.source.folder_values.empty() ||
           std::ranges::any_of(input.record.members, is_new);
  });
}

std::vector<std::string> Feed::absences(const std::vector<Field>& fields) const {
  std::vector<std::string> found;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto lacks_it = [&](const Input& input) {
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
                const std::set<int>& vital) {
  for (Input& input : inputs_) {
    if (find_spellings(input.record, fields, input.expects_commas).has_doubts) observe_whole(input);
    for (const Observed& column : input.record.members) {
      const auto place = find_named(fields, column.name);
      if (column.null_words == 0 || !place || fields[*place].type.kind != TypeKind::string) continue;
      warn_once(fmt::format("{}: NULL or \\N in the column '{}' is kept as text; --null makes it null",
                            input.source.name, column.name));
    }
  }
  Reader reader(*this, fields, vital);
  std::string source_table;
  run_in_stages<InputRows>(
      resources_, [&] { return reader.next(); },
      [&](InputRows rows) {
        in_input(source(rows.input).name,
                 [&] { check_same_table(source_table, rows.source_table, options_); });
        if (rows.batch.rows > 0) consume(std::move(rows));
      });
}

std::string Feed::describe(std::size_t input, std::int64_t place) const {
  return fmt::format("{}, {} {}", inputs_.at(input).source.name, inputs_[input].is_parquet ? "row" : "line",
                     place);
}

void Feed::check_unchanged() const {
  const auto look = [&](std::size_t i) {
    icekeel::check_unchanged(inputs_[i].source);
    return true;
  };
  resources_.workers.map_in_order(inputs_.size(), look, [](std::size_t, bool) {});
}

}  // namespace icekeel

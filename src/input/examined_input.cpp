#include "input/examined_input.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "input/arrow_stream.h"
#include "input/feeds/debezium.h"
#include "input/stages.h"
#include "rows/read/stored_file.h"
#include "rows/scratch_file.h"

namespace icekeel::input {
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
    throw Error(ErrorKind::unsupported, fmt::format("the file is {}", what),
                "Save it as CSV, JSON or Parquet, which may be compressed with gzip, zstd, bzip2 or LZ4.");
  }
}

/// The file's name is used only for what its contents cannot show.
InputOptions options_for(const InputSource& source, InputOptions options) {
  const std::string name = lowercase(source.name);
  const auto is_named = [&](std::string_view ending) {
    return name.ends_with(ending) || name.substr(0, name.rfind('.')).ends_with(ending);
  };
  if (options.feed == FeedTool::debezium) options.format = InputFormat::jsonl;
  if (options.feed == FeedTool::dms) {
    // These are the defaults of DMS's S3 endpoint.
    if (options.nulls.empty()) options.nulls = {"NULL"};
    options.delimiter = options.delimiter.value_or(',');
    options.header_line = 1;
    options.backslashes = options.backslashes.value_or(Backslashes::text);
    options.guards = options.guards.value_or(Guards::keep);
  }
  if (!options.format && (is_named(".jsonl") || is_named(".ndjson"))) options.format = InputFormat::jsonl;
  if (!options.format && is_named(".json")) options.format = InputFormat::json;
  if (!options.format && is_named(".parquet")) options.format = InputFormat::parquet;
  return options;
}

std::vector<std::string> first_line_of(const std::shared_ptr<const io::InputFile>& file,
                                       InputOptions options) {
  options.has_header = false;
  TextFile text(file, options, {});
  const auto* layout = std::get_if<CsvLayout>(text.layout().get());
  if (layout == nullptr)
    throw Error(ErrorKind::invalid, "the file is JSON, and DMS writes CSV or Parquet", "Check --feed.");
  const TextChunk chunk = text.next().value();
  std::vector<Cell> cells;
  CsvCursor cursor(chunk.text, layout->dialect, 1);
  cursor.next(cells);
  return {std::from_range,
          cells | std::views::transform([](const Cell& cell) { return std::string(cell.text); })};
}

TypeInference observe_chunk(const ExaminedInput& input, const TextChunk& chunk, const TextLayout& layout) {
  TypeInference record{.known = input.record.known};
  InputRows noted;
  for_each_row(input, chunk, layout, noted, [&](const Cell& cell, std::int64_t) { record.add(cell); });
  return record;
}

void examine_parquet(ExaminedInput& input, const std::shared_ptr<const io::InputFile>& file) {
  if (input.options.feed == FeedTool::debezium) {
    throw Error(ErrorKind::unsupported, "the file is Parquet, and --feed debezium reads JSON",
                "Use --delete-when and --order-by.");
  }
  input.is_parquet = true;
  input.columns = rows::parquet_columns(file);
  if (input.options.feed) {
    input.dms = dms_columns({std::from_range, input.columns | std::views::transform(&Field::name)},
                            input.known_columns());
  }
}

void examine_text(ExaminedInput& input, const std::shared_ptr<const io::InputFile>& file) {
  const bool is_dms = input.options.feed == FeedTool::dms;
  if (is_dms) {
    input.unnamed_columns =
        dms_fields(first_line_of(file, input.options), input.source.name, input.known_columns());
    input.options.has_header = !input.unnamed_columns;
  }
  TextFile text = input.open_text(file);
  const auto* csv = std::get_if<CsvLayout>(text.layout().get());
  input.is_json = csv == nullptr;
  if (csv != nullptr) {
    input.expects_commas = csv->dialect.delimiter == ';';
    for (const std::string& name : csv->names) {
      if (!name.empty()) input.record.members.push_back({.name = name});
    }
    if (is_dms) input.dms = dms_columns(csv->names, input.known_columns());
  }
  input.record.add(observe_chunk(input, text.next().value(), *text.layout()));
  input.is_observed = text.is_at_end();
}

}  // namespace

bool ExaminedInput::has_column(const std::vector<Field>& fields, std::size_t index) const {
  // Searching the fields for every column would make a wide file's cost cubic, so the names are compared
  // first.
  const auto has_one_named = [&](auto is_alike) {
    const auto is_it = [&](const auto& column) {
      return is_alike(column.name) && find_named(fields, column.name) == index;
    };
    return std::ranges::any_of(columns, is_it) || std::ranges::any_of(record.members, is_it);
  };
  const std::string& wanted = fields[index].name;
  return has_one_named([&](const std::string& name) { return name == wanted; }) ||
         has_one_named(
             [loose = loose_name(wanted)](const std::string& name) { return loose_name(name) == loose; });
}

ExaminedInput examine_input(const InputSource& source, const InputOptions& options, const Type& known) {
  ExaminedInput input{.source = source, .options = options_for(source, options), .record = {.known = &known}};
  const auto file = input.open();
  ByteStream bytes(file);
  std::string piece = bytes.read(8);
  refuse_other_formats(piece);
  const bool holds_arrow = input.options.format == InputFormat::arrow || is_arrow(piece);
  if (!holds_arrow && input.options.format != InputFormat::parquet && !piece.starts_with("PAR1\x15")) {
    examine_text(input, file);
    return input;
  }
  if (bytes.is_compressed()) {
    const auto scratch = std::make_shared<rows::ScratchFile>();
    for (; !piece.empty(); piece = bytes.read(mib)) scratch->append(piece);
    input.inflated = scratch;
  }
  if (holds_arrow) input.inflated = arrow_as_parquet(input.inflated ? input.inflated : file);
  examine_parquet(input, input.inflated ? input.inflated : file);
  return input;
}

void observe_whole(ExaminedInput& input, const Resources& resources) {
  if (input.is_parquet || std::exchange(input.is_observed, true)) return;
  in_input(input.source.name, [&] {
    TextFile text = input.open_text(input.open());
    text.next();
    const auto next = [&]() -> std::optional<Job<TypeInference>> {
      auto chunk = text.next();
      if (!chunk) return std::nullopt;
      const std::size_t bytes = chunk->text.size();
      return Job<TypeInference>{
          bytes, [&, chunk = *std::move(chunk)] { return observe_chunk(input, chunk, *text.layout()); }};
    };
    run_in_stages<TypeInference>(resources, next, [&](const TypeInference& more) { input.record.add(more); });
  });
}

void for_each_row(const ExaminedInput& input, const TextChunk& chunk, const TextLayout& layout,
                  InputRows& noted, const RecordVisitor& visit) {
  const InputOptions& options = input.options;
  if (options.feed != FeedTool::debezium) return for_each_record(chunk, layout, options, visit);
  DebeziumReader reader(input.known_columns(), options);
  for_each_record(chunk, layout, options, [&](const Cell& record, std::int64_t line) {
    auto event = reader.read(record);
    if (!event) return;
    check_same_table(noted.source_table, event->table, options);
    if (event->replaced_row != nullptr) {
      noted.changes.push_back(ChangeKind::remove);
      noted.positions.push_back(event->position);
      visit(*event->replaced_row, line);
    }
    noted.changes.push_back(event->kind);
    noted.positions.push_back(std::move(event->position));
    visit(*event->row, line);
  });
}

Cell folder_cell(const FolderValue& value) {
  return {value.text ? CellKind::field : CellKind::null, 0, value.name,
          value.text ? std::string_view(*value.text) : ""};
}

}  // namespace icekeel::input

#include "cli/row_output.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/json/json.h"
#include "base/text.h"
#include "io/draft_file.h"
#include "rows/output/arrow_stream.h"
#include "rows/output/row_json.h"
#include "rows/output/text_rows.h"
#include "rows/write/encode/parquet_writer.h"
#include "terminal/rows_text.h"

namespace icekeel::cli {
namespace {

using Fields = std::shared_ptr<const std::vector<Field>>;

/// In the order of RowFormat.
const std::vector<std::string> format_names = {"table", "csv", "jsonl", "parquet", "arrow"};
constexpr std::int64_t rows_for_a_terminal = 100;

class StandardOutput final : public io::OutputFile {
 public:
  explicit StandardOutput(terminal::Streams& streams) : streams_(streams) {}

  void append(std::string_view bytes) override {
    if (!streams_.is_interactive()) return streams_.print(bytes);
    std::vector<std::string> lines = split(bytes, '\n');
    for (std::string& line : lines) line = printable(line);
    streams_.print(join(lines, "\n"));
  }

  void close() override { streams_.flush(); }

 private:
  terminal::Streams& streams_;
};

struct Encoder {
  rows::BatchSink sink;
  std::function<void()> finish;
};

Encoder encode_table(const std::shared_ptr<io::OutputFile>& file, const Fields& fields, Session& session,
                     const OutputFlags& flags) {
  const bool is_for_screen = flags.out.empty();
  const auto page =
      std::make_shared<terminal::Page>(is_for_screen ? session.streams().screen() : terminal::Screen{});
  const auto text = std::make_shared<terminal::RowsText>(*page, flags.vertical);
  // A page is already safe for a terminal, and its colours must get through.
  const auto print = [=, &session] {
    is_for_screen ? session.streams().print(page->take()) : file->append(page->take());
  };
  const auto consume = [=](const rows::Batch& batch, const std::string&) {
    for (std::int64_t row = 0; row < batch.rows; ++row) text->add(rows::row_json(*fields, batch, row));
    print();
  };
  return {{.consume = consume}, [=] {
            text->finish();
            print();
            file->close();
          }};
}

Encoder encode_csv(const std::shared_ptr<io::OutputFile>& file, const Fields& fields,
                   const OutputFlags& flags) {
  const rows::CsvText text =
      flags.out.empty() || flags.is_verbatim ? rows::CsvText::verbatim : rows::CsvText::guarded;
  const auto ending = std::make_shared<rows::CsvEnding>();
  file->append(rows::csv_header(*fields, text));
  return {{[=](const rows::Batch& batch) { return rows::csv_lines(*fields, batch, text); },
           [=](const rows::Batch& batch, std::string lines) {
             file->append(ending->pass(batch, std::move(lines)));
           }},
          [=] {
            file->append(ending->finish());
            file->close();
          }};
}

Encoder encode_json_lines(const std::shared_ptr<io::OutputFile>& file, const Fields& fields) {
  return {{[=](const rows::Batch& batch) { return rows::json_lines(*fields, batch); },
           [=](const rows::Batch&, const std::string& lines) { file->append(lines); }},
          [=] { file->close(); }};
}

Encoder encode(std::unique_ptr<io::OutputFile> owned, const Fields& fields, Session& session,
               const OutputFlags& flags) {
  const RowFormat format = flags.chosen_format(session);
  if (format == RowFormat::parquet) {
    const Schema schema{.fields = *fields};
    const std::int64_t memory_bytes = session.engine().resources().memory_bytes / 4;
    rows::ParquetSettings settings;
    settings.row_group_bytes = std::min(settings.row_group_bytes, memory_bytes);
    rows::fit_to_memory(settings, schema, memory_bytes);
    const auto writer = std::make_shared<rows::ParquetWriter>(std::move(owned), schema, settings);
    return {{.consume = [=](const rows::Batch& batch, const std::string&) { writer->write(batch); }},
            [=] { writer->finish(); }};
  }
  const std::shared_ptr<io::OutputFile> file = std::move(owned);
  if (format == RowFormat::table) return encode_table(file, fields, session, flags);
  if (format == RowFormat::csv) return encode_csv(file, fields, flags);
  if (format == RowFormat::jsonl) return encode_json_lines(file, fields);
  const auto writer = std::make_shared<rows::ArrowStreamWriter>(*file, *fields);
  return {{.consume = [=](const rows::Batch& batch, const std::string&) { writer->write(batch); }}, [=] {
            writer->finish();
            file->close();
          }};
}

Encoder encode_document(const Fields& fields, Session& session, const Json& head) {
  session.begin_json_list(head, "rows");
  const auto consume = [=, &session](const rows::Batch& batch, const std::string&) {
    for (std::int64_t row = 0; row < batch.rows; ++row)
      session.add_json_item(rows::row_json(*fields, batch, row));
  };
  return {{.consume = consume}, [] {}};
}

RowFormat format_of_file(const std::string& path) {
  const std::string ending = lowercase(std::filesystem::path(path).extension().string());
  if (ending == ".csv") return RowFormat::csv;
  if (ending == ".jsonl" || ending == ".ndjson") return RowFormat::jsonl;
  if (ending == ".parquet") return RowFormat::parquet;
  if (ending == ".arrows") return RowFormat::arrow;
  throw Error(ErrorKind::usage, fmt::format("--out: the name '{}' does not say which format to write", path),
              "End it with .csv, .jsonl, .parquet or .arrows, or give --format.");
}

}  // namespace

void OutputFlags::declare(Flags& flags) {
  flags.text(
      "--format", "FORMAT", format,
      "table, csv, jsonl, parquet, or arrow (an IPC stream). Default: by the extension of --out, or table");
  flags.text("--out", "FILE", out, "Write the rows to this file, which appears only once it is complete");
  flags.toggle(
      "--verbatim", is_verbatim,
      "In a CSV file, do not put an apostrophe before text that a spreadsheet would run as a formula");
  flags.toggle("--vertical", vertical, "In a table, give each value a line of its own");
}

RowFormat OutputFlags::chosen_format(Session& session) const {
  if (format.empty()) return out.empty() ? RowFormat::table : format_of_file(out);
  const auto name = std::ranges::find(format_names, lowercase(format));
  if (name == format_names.end()) {
    throw Error(ErrorKind::usage, fmt::format("--format: there is no format '{}'", format),
                suggest_one_of(format, format_names));
  }
  const auto chosen = static_cast<RowFormat>(name - format_names.begin());
  if (out.empty() && session.wants_json()) {
    throw Error(ErrorKind::usage, "--json and --format both want standard output",
                "Drop one of them, or add --out FILE.");
  }
  if (out.empty() && chosen >= RowFormat::parquet && session.streams().is_interactive()) {
    throw Error(ErrorKind::usage, fmt::format("--format {} is not text, so it is not for a terminal", *name),
                "Add --out FILE, or pipe it to another program.");
  }
  return chosen;
}

std::optional<std::int64_t> OutputFlags::default_limit(Session& session) const {
  const bool is_glance = out.empty() && !session.wants_json() && session.streams().is_interactive() &&
                         chosen_format(session) == RowFormat::table;
  return is_glance ? std::optional(rows_for_a_terminal) : std::nullopt;
}

RowOutput open_row_output(Session& session, const OutputFlags& flags, std::vector<Field> fields, Json head) {
  flags.chosen_format(session);
  Json& columns = head["columns"] = Json::array();
  for (const Field& field : fields)
    columns.push_back({{"name", field.name}, {"type", to_string(field.type)}});
  const auto shared = std::make_shared<const std::vector<Field>>(std::move(fields));

  Encoder encoder = !flags.out.empty() ? encode(std::make_unique<io::DraftFile>(flags.out, "the rows"),
                                                shared, session, flags)
                    : session.wants_json()
                        ? encode_document(shared, session, head)
                        : encode(std::make_unique<StandardOutput>(session.streams()), shared, session, flags);
  const auto rows = std::make_shared<std::int64_t>(0);
  const auto consume = [=, &session, write = encoder.sink.consume](const rows::Batch& batch,
                                                                   std::string prepared) {
    *rows += batch.rows;
    write(batch, std::move(prepared));
    session.streams().flush();  // A full disk ends the scan now.
  };
  const auto close = [is_open = std::make_shared<bool>(true), end = encoder.finish] {
    if (std::exchange(*is_open, false)) end();
  };
  const auto finish = [=, &session, out = flags.out](Json tail) {
    close();
    tail["count"] = *rows;
    if (!out.empty()) {
      Json whole = head;
      whole["out"] = out;
      whole.update(tail);
      tail = std::move(whole);
      session.streams().hint(fmt::format("Wrote {} to {}.", counted(*rows, "row"), out));
    }
    if (session.wants_json()) session.finish_json(std::move(tail));
  };
  return {{std::move(encoder.sink.prepare), consume}, close, finish};
}

}  // namespace icekeel::cli

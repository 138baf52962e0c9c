#include "input/file_list.h"

#include <arrow/array/array_binary.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "input/feed.h"
#include "io/http/http.h"
#include "io/location.h"
#include "rows/read/stored_file.h"

namespace icekeel::input {
namespace {

using LocationVisitor = std::function<void(std::string_view)>;

std::string_view text_in(const rows::Batch& batch, std::size_t column, std::int64_t row) {
  return static_cast<const arrow::BinaryArray&>(*batch.columns[column]).GetView(row);
}

std::vector<Field> text_columns(const std::vector<std::string>& names, std::size_t required) {
  std::vector<Field> fields;
  for (const std::string& name : names) {
    fields.push_back({.id = static_cast<int>(fields.size()) + 1,
                      .name = std::string(trim(name)),
                      .type = {.kind = TypeKind::string},
                      .required = fields.size() < required});
  }
  return fields;
}

/// S3 writes it without a header, and encodes the keys as in a form.
void read_inventory_csv(std::vector<InputSource> sources, const std::string& schema,
                        const Resources& resources, const LocationVisitor& visit) {
  const std::vector<Field> fields = text_columns(split(schema, ','), 2);
  if (fields.size() < 2 || fields[0].name != "Bucket" || fields[1].name != "Key")
    fail_invalid("its fileSchema does not start with Bucket and Key");
  const InputOptions options{.format = InputFormat::csv, .delimiter = ',', .has_header = false};
  Feed(std::move(sources), options, fields, resources).read(fields, [&](const InputRows& rows) {
    for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
      visit(fmt::format("s3://{}/{}", text_in(rows.batch, 0, row),
                        io::url_unescape(replace_all(text_in(rows.batch, 1, row), "+", " "))));
    }
  });
}

void read_inventory_columns(const InputSource& source, const std::string& format,
                            const LocationVisitor& visit) {
  const auto file = rows::open_stored_file(
      *source.store, {.path = source.name, .format = format, .size_bytes = source.size_bytes});
  std::vector<rows::StoredField>& fields = file->fields();
  if (fields.size() < 2 || fields[0].name != "bucket" || fields[1].name != "key")
    fail_invalid("its columns do not start with bucket and key");
  static const Type text{.kind = TypeKind::string};
  for (rows::StoredField& field : std::span(fields).first(2))
    std::tie(field.is_wanted, field.wanted_as) = std::pair(true, &text);
  file->start({}, {});
  while (const auto rows = file->next()) {
    check_cancelled();
    const auto is_text = [](const rows::ArrayPtr& column) {
      return arrow::is_binary_like(column->type_id());
    };
    if (!std::ranges::all_of(rows->batch.columns, is_text))
      fail_invalid("its columns bucket and key are not text");
    for (std::int64_t row = 0; row < rows->batch.rows; ++row)
      visit(fmt::format("s3://{}/{}", text_in(rows->batch, 0, row), text_in(rows->batch, 1, row)));
  }
}

void read_inventory(const catalog::Access& access, const InputSource& source, const Resources& resources,
                    const LocationVisitor& visit) {
  const Json manifest = parse_bounded_json(source.store->read(source.name, 256 * mib));
  if (!manifest.is_object()) fail_invalid("it is not the JSON manifest of an S3 Inventory");
  const std::string arn = base::text_at(manifest, "destinationBucket");
  const std::string format = uppercase(base::text_at(manifest, "fileFormat"));
  for (const Json& file : list_at(manifest, "files")) {
    const std::string location =
        fmt::format("s3://{}/{}", arn.substr(arn.rfind(':') + 1), base::text_at(file, "key"));
    const InputSource part{.name = location,
                           .location = location,
                           .size_bytes = number_at(file, "size"),
                           .store = catalog::typed_location_store(access, location)};
    format == "CSV" ? read_inventory_csv({part}, base::text_at(manifest, "fileSchema"), resources, visit)
                    : in_input(location, [&] { read_inventory_columns(part, format, visit); });
  }
}

}  // namespace

void read_file_list(const catalog::Access& access, const std::string& argument, const Resources& resources,
                    const std::function<void(std::string_view)>& visit) {
  std::vector<InputSource> sources = find_inputs(access, std::span(&argument, 1), /*may_be_empty=*/false);
  if (const InputSource& first = sources.front();
      sources.size() == 1 && io::base_name(first.name) == "manifest.json")
    return in_file("inventory", first.name, [&] { read_inventory(access, first, resources, visit); });
  const std::vector<Field> fields = text_columns({"file_path"}, 1);
  try {
    Feed(std::move(sources), {.ignores_extra_columns = true}, fields, resources)
        .read(fields, [&](const InputRows& rows) {
          for (std::int64_t row = 0; row < rows.batch.rows; ++row) {
            const std::string_view path = text_in(rows.batch, 0, row);
            if (path.contains('\0')) fail_invalid("a file_path holds a NUL character");
            visit(path);
          }
        });
  } catch (Error& error) {
    if (error.kind() == ErrorKind::invalid)
      error.set_next_step(
          "Give an S3 Inventory's manifest.json, or CSV, JSON or Parquet with a column named file_path.");
    throw;
  }
}

}  // namespace icekeel::input

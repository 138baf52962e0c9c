#include "rows/read/parquet/parquet_fields.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "rows/arrow_status.h"

namespace icekeel::rows {
namespace {

std::optional<int> id_of(const arrow::Field& field) {
  const auto& notes = field.metadata();
  const int note = notes ? notes->FindKey("PARQUET:field_id") : -1;
  if (note < 0) return std::nullopt;
  return parse_integer(notes->value(note)).transform([](std::int64_t id) { return static_cast<int>(id); });
}

StoredField describe_field(const parquet::arrow::SchemaField& source, int depth) {
  if (depth > limits::nesting_depth)
    fail_invalid("the file's columns are nested over {} deep", limits::nesting_depth);
  StoredField field{.name = source.field->name(), .id = id_of(*source.field), .column = source.column_index};
  if (source.is_leaf()) return field;
  const arrow::Type::type kind = source.field->type()->id();
  field.shape = kind == arrow::Type::MAP    ? StoredShape::map
                : kind == arrow::Type::LIST ? StoredShape::list
                                            : StoredShape::structure;
  for (const auto& child : (kind == arrow::Type::MAP ? source.children.at(0) : source).children) {
    field.children.push_back(describe_field(child, depth + 1));
  }
  return field;
}

}  // namespace

const ParquetFields& fields_of(const std::shared_ptr<parquet::FileMetaData>& footer) {
  thread_local parquet::schema::NodePtr last_schema;
  thread_local ParquetFields last;
  if (last_schema && last_schema->Equals(footer->schema()->schema_root().get())) return last;

  parquet::ArrowReaderProperties properties;
  properties.set_arrow_extensions_enabled(false);
  parquet::arrow::SchemaManifest manifest;
  check(parquet::arrow::SchemaManifest::Make(footer->schema(), nullptr, properties, &manifest));
  ParquetFields fields;
  for (const parquet::arrow::SchemaField& field : manifest.schema_fields) {
    fields.stored.push_back(describe_field(field, 1));
  }
  fields.sources =
      std::make_shared<const std::vector<parquet::arrow::SchemaField>>(std::move(manifest.schema_fields));
  last = std::move(fields);
  last_schema = footer->schema()->schema_root();
  return last;
}

}  // namespace icekeel::rows

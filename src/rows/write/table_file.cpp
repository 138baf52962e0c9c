#include "rows/write/table_file.h"

#include "base/json/json.h"
#include "format/json/json_writers.h"

namespace icekeel::rows {
namespace {

constexpr std::string_view role = "new file";

}  // namespace

ParquetSettings with_footer_keys(ParquetSettings settings, FileContent content, const Schema& schema) {
  settings.footer["iceberg.schema"] = to_text(schema_to_json(schema));
  if (content == FileContent::position_deletes) settings.footer["delete-type"] = "position";
  if (content == FileContent::equality_deletes) settings.footer["delete-type"] = "equality";
  return settings;
}

TableFile::TableFile(table::NewFiles& files, FileContent content, const PartitionSpec& spec,
                     PartitionKey partition, const Schema& schema, const ParquetSettings& settings)
    : content_(content),
      spec_id_(spec.id),
      partition_(std::move(partition)),
      location_(files.data_location(spec, partition_,
                                    content == FileContent::data ? ".parquet" : "-deletes.parquet")),
      writer_(in_file(role, location_, [&] {
        return std::make_unique<ParquetWriter>(files.create(location_, settings.traits.kms_key), schema,
                                               with_footer_keys(settings, content, schema));
      })) {}

void TableFile::write(const Batch& batch) {
  in_file(role, location_, [&] { writer_->write(batch); });
}

void TableFile::write(const Batch& batch, std::span<const std::int32_t> rows, std::size_t count) {
  in_file(role, location_, [&] {
    writer_->expect(batch, rows);
    writer_->write(batch, rows.first(count));
  });
}

void TableFile::end_row_group() {
  in_file(role, location_, [&] { writer_->end_row_group(); });
}

table::PlacedFile TableFile::finish() {
  ContentFile file = in_file(role, location_, [&] { return writer_->finish(); });
  file.content = content_;
  file.path = location_;
  file.partition = partition_;
  // The spec keeps it null for position deletes, which have an order of their own. Zero is unsorted.
  if (content_ != FileContent::position_deletes) file.sort_order_id = 0;
  return {.file = std::move(file), .spec_id = spec_id_};
}

}  // namespace icekeel::rows

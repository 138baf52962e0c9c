#include "rows/write/encode/parquet_writer.h"

#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include "base/error.h"
#include "pages/write/file_writer.h"
#include "rows/arrow_types.h"
#include "rows/write/encode/parquet_schema.h"
#include "rows/write/encode/row_group_encoder.h"

namespace icekeel::rows {

void check_batch(const Schema& schema, const Batch& batch) {
  if (batch.columns.size() != schema.fields.size())
    fail_invalid("rows of {} columns cannot be written as {}", batch.columns.size(), schema.fields.size());
  if (!std::in_range<std::int32_t>(batch.rows)) fail_invalid("a batch of {} rows is too long", batch.rows);
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    const arrow::Array& array = *batch.columns[i];
    if (array.length() != batch.rows || !array.type()->Equals(arrow_type(field.type))) {
      fail_invalid("column '{}' needs {} values of {}, and was given {} of {}", field.name, batch.rows,
                   to_string(field.type), array.length(), array.type()->ToString());
    }
  }
}

struct ParquetWriter::State {
  State(std::unique_ptr<io::OutputFile> output, Schema table_schema, const ParquetSettings& settings)
      : schema(std::move(table_schema)),
        footer(settings.footer),
        encoder(schema, settings,
                [this](const EncodedRowGroup& group) { file.add_row_group(group.rows, group.chunks); }),
        file(std::move(output), encoder.columns(), arrow_codec(settings.codec)) {}

  Schema schema;
  Properties footer;
  RowGroupEncoder encoder;
  pages::FileWriter file;
  std::int64_t rows = 0;
  /// It stays set if a write throws, which may leave the columns with different numbers of rows.
  bool is_writing = false;
};

ParquetWriter::ParquetWriter(std::unique_ptr<io::OutputFile> file, const Schema& schema,
                             const ParquetSettings& settings)
    : state_(std::make_unique<State>(std::move(file), schema, settings)) {}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::write(const Batch& batch) {
  check_batch(state_->schema, batch);
  write(batch, every_row(batch));
}

template <typename Write>
void ParquetWriter::unless_abandoned(Write write) {
  if (std::exchange(state_->is_writing, true)) throw Error(ErrorKind::io, "the file was abandoned");
  write();
  state_->is_writing = false;
}

void ParquetWriter::write(const Batch& batch, std::span<const std::int32_t> rows) {
  unless_abandoned([&] { state_->encoder.write(batch, rows); });
  state_->rows += std::ssize(rows);
}

void ParquetWriter::expect(const Batch& batch, std::span<const std::int32_t> rows) {
  unless_abandoned([&] { state_->encoder.expect(batch, rows); });
}

std::int64_t ParquetWriter::rows() const {
  return state_->rows;
}

std::int64_t ParquetWriter::held_bytes() const {
  return state_->encoder.memory_bytes();
}

std::int64_t ParquetWriter::estimated_bytes() const {
  return state_->file.size_bytes() + state_->encoder.estimated_bytes();
}

void ParquetWriter::end_row_group() {
  unless_abandoned([&] { state_->encoder.end_row_group(); });
}

ContentFile ParquetWriter::finish() {
  end_row_group();
  ContentFile file = state_->encoder.take_statistics();
  file.details.split_offsets = state_->file.finish({state_->footer.begin(), state_->footer.end()});
  file.size_bytes = state_->file.size_bytes();
  return file;
}

}  // namespace icekeel::rows

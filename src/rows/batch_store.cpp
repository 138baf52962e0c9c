#include "rows/batch_store.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <cassert>

#include "base/error.h"
#include "rows/arrow_status.h"
#include "rows/ipc_options.h"

namespace icekeel::rows {

std::shared_ptr<arrow::Schema> unnamed_schema(const Batch& batch) {
  arrow::FieldVector fields;
  for (const ArrayPtr& column : batch.columns) fields.push_back(arrow::field("", column->type()));
  return arrow::schema(fields);
}

io::ByteRange spill_batch(ScratchFile& file, const std::shared_ptr<arrow::Schema>& schema,
                          const Batch& batch) {
  assert(is_rectangular(batch) && std::ssize(batch.columns) == schema->num_fields());
  const auto rows = arrow::RecordBatch::Make(schema, batch.rows, batch.columns);
  const auto bytes =
      checked(arrow::ipc::SerializeRecordBatch(*rows, ipc_options<arrow::ipc::IpcWriteOptions>()));
  const io::ByteRange place{file.size(), bytes->size()};
  file.append(std::string_view(*bytes));
  return place;
}

Batch read_spilled_batch(const ScratchFile& file, const std::shared_ptr<arrow::Schema>& schema,
                         io::ByteRange place) {
  const auto [offset, length] = place;
  const std::shared_ptr<arrow::Buffer> bytes = checked(arrow::AllocateBuffer(length));
  if (file.read_at(offset, bytes->mutable_span_as<char>()) != length)
    fail_invalid("a temporary file is cut short");
  arrow::io::BufferReader stream(bytes);
  const auto options = ipc_options<arrow::ipc::IpcReadOptions>();
  const auto rows = checked(arrow::ipc::ReadRecordBatch(schema, nullptr, options, &stream));
  return {rows->columns(), rows->num_rows()};
}

void BatchStore::add(const Batch& batch) {
  if (!schema_) schema_ = unnamed_schema(batch);
  places_.push_back(spill_batch(file_, schema_, batch));
}

Batch BatchStore::at(std::size_t index) const {
  return read_spilled_batch(file_, schema_, places_.at(index));
}

}  // namespace icekeel::rows

#include "rows/batch_store.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "rows/arrow_status.h"

namespace icekeel {

void BatchStore::add(const Batch& batch) {
  if (!schema_) {
    arrow::FieldVector fields;
    for (const ArrayPtr& column : batch.columns) fields.push_back(arrow::field("", column->type()));
    schema_ = arrow::schema(fields);
  }
  const auto rows = arrow::RecordBatch::Make(schema_, batch.rows, batch.columns);
  const auto bytes =
      checked(arrow::ipc::SerializeRecordBatch(*rows, arrow::ipc::IpcWriteOptions::Defaults()));
  places_.push_back({file_.size(), bytes->size()});
  file_.append(std::string_view(*bytes));
}

Batch BatchStore::at(std::size_t index) const {
  const auto [offset, length] = places_.at(index);
  const std::shared_ptr<arrow::Buffer> bytes = checked(arrow::AllocateBuffer(length));
  if (file_.read_at(offset, bytes->mutable_span_as<char>()) != length)
    fail_invalid("a temporary file is cut short");
  arrow::io::BufferReader stream(bytes);
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  const auto rows = checked(arrow::ipc::ReadRecordBatch(schema_, nullptr, options, &stream));
  return {rows->columns(), rows->num_rows()};
}

}  // namespace icekeel

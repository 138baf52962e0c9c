#pragma once

#include <memory>
#include <vector>

#include "format/values/types.h"
#include "io/store.h"
#include "rows/batch.h"

namespace arrow::ipc {
class RecordBatchWriter;
}

namespace arrow::io {
class OutputStream;
}

namespace icekeel::rows {

/// `file` as a stream for Arrow's writers. It must outlive the stream, which never closes it.
std::shared_ptr<arrow::io::OutputStream> arrow_sink(io::OutputFile& file);

/// A writer of Arrow's IPC stream format, uncompressed. `file` must outlive the writer, and is left open.
class ArrowStreamWriter {
 public:
  ArrowStreamWriter(io::OutputFile& file, const std::vector<Field>& fields);

  void write(const Batch& batch);
  void finish();

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace icekeel::rows

#include "rows/output/arrow_stream.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/ipc_options.h"

namespace icekeel::rows {
namespace {

class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(io::OutputFile& file) : file_(file) {}

  using arrow::io::OutputStream::Write;

  arrow::Status Write(const void* bytes, std::int64_t length) override {
    try {
      file_.append({static_cast<const char*>(bytes), static_cast<std::size_t>(length)});
      position_ += length;
      return arrow::Status::OK();
    } catch (const std::exception&) {
      return current_status();
    }
  }

  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  io::OutputFile& file_;
  std::int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::OutputStream> arrow_sink(io::OutputFile& file) {
  return std::make_shared<Sink>(file);
}

ArrowStreamWriter::ArrowStreamWriter(io::OutputFile& file, const std::vector<Field>& fields)
    : schema_(arrow_schema(fields)),
      writer_(checked(arrow::ipc::MakeStreamWriter(arrow_sink(file), schema_,
                                                   ipc_options<arrow::ipc::IpcWriteOptions>()))) {}

void ArrowStreamWriter::write(const Batch& batch) {
  check(writer_->WriteRecordBatch(*arrow::RecordBatch::Make(schema_, batch.rows, batch.columns)));
}

void ArrowStreamWriter::finish() {
  check(writer_->Close());
}

}  // namespace icekeel::rows

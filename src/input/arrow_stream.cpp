#include "input/arrow_stream.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>

#include "base/cancellation.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/ipc_options.h"
#include "rows/output/arrow_stream.h"
#include "rows/scratch_file.h"

namespace icekeel::input {
namespace {

constexpr std::string_view stream_magic = "\xff\xff\xff\xff";
/// A Feather file has a stream after this.
constexpr std::string_view feather_magic{"ARROW1\0\0", 8};

class MessageBytes final : public arrow::io::InputStream {
 public:
  MessageBytes(std::shared_ptr<const io::InputFile> file, std::int64_t start)
      : file_(std::move(file)), position_(start) {}

  arrow::Result<std::int64_t> Read(std::int64_t length, void* into) override {
    try {
      const std::int64_t count =
          file_->read_at(position_, {static_cast<char*>(into), static_cast<std::size_t>(length)});
      position_ += count;
      return count;
    } catch (const std::exception&) {
      return rows::current_status();
    }
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(
        std::shared_ptr<arrow::Buffer> buffer,
        arrow::AllocateBuffer(std::clamp<std::int64_t>(length, 0, file_->size() - position_)));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(buffer->size(), buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, count);
  }

  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::shared_ptr<const io::InputFile> file_;
  std::int64_t position_;
};

/// Parquet would keep a duration as a bare number, whose unit is then lost.
void check_has_no_duration(const arrow::FieldVector& fields) {
  for (const auto& field : fields) {
    if (field->type()->id() == arrow::Type::DURATION) {
      throw Error(ErrorKind::unsupported,
                  fmt::format("column '{}' is a duration, which Iceberg has no type for", field->name()),
                  "Convert it to a number, such as seconds.");
    }
    check_has_no_duration(field->type()->fields());
  }
}

}  // namespace

bool is_arrow(std::string_view start) {
  return start.starts_with(stream_magic) || start.starts_with(feather_magic);
}

std::shared_ptr<const io::InputFile> arrow_as_parquet(std::shared_ptr<const io::InputFile> file) {
  constexpr std::int64_t row_group_bytes = 16 * mib;
  const bool is_feather = ByteStream(file).read(feather_magic.size()).starts_with(feather_magic);
  MessageBytes bytes(std::move(file), is_feather ? std::ssize(feather_magic) : 0);
  const auto options = rows::ipc_options<arrow::ipc::IpcReadOptions>();
  const auto reader = rows::checked(arrow::ipc::RecordBatchStreamReader::Open(&bytes, options));
  check_has_no_duration(reader->schema()->fields());

  const auto scratch = std::make_shared<rows::ScratchFile>();
  const auto output = rows::output_to(scratch);
  const auto writer = rows::checked(parquet::arrow::FileWriter::Open(
      *reader->schema(), arrow::default_memory_pool(), rows::arrow_sink(*output),
      parquet::WriterProperties::Builder()
          .disable_dictionary()
          ->disable_statistics()
          ->disable_write_page_index()
          ->build()));
  std::int64_t last_batch_end = *bytes.Tell();
  for (std::int64_t held_bytes = 0; const auto batch = rows::checked(reader->Next());
       last_batch_end = *bytes.Tell()) {
    check_cancelled();
    rows::check(batch->ValidateFull());
    if (held_bytes >= row_group_bytes) {
      rows::check(writer->NewBufferedRowGroup());
      held_bytes = 0;
    }
    rows::check(writer->WriteRecordBatch(*batch));
    held_bytes += arrow::util::TotalBufferSize(*batch);
  }
  if (*bytes.Tell() == last_batch_end) {
    throw Error(ErrorKind::invalid, "the Arrow stream has no end marker, so it may be cut short",
                "Check that its producer finished, and closed its writer.");
  }
  rows::check(writer->Close());
  return scratch;
}

}  // namespace icekeel::input

#include "input/text/byte_stream.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include "rows/arrow_status.h"
#include "rows/read/stored_file.h"

namespace icekeel::input {
namespace {

class ForwardStream final : public arrow::io::InputStream {
 public:
  explicit ForwardStream(std::shared_ptr<const io::InputFile> file) : file_(std::move(file)) {}

  arrow::Result<std::int64_t> Read(std::int64_t length, void* into) override {
    try {
      length = std::min(length, file_->size() - position_);
      const std::int64_t count =
          length > 0 ? file_->read_at(position_, {static_cast<char*>(into), static_cast<std::size_t>(length)})
                     : 0;
      position_ += count;
      return count;
    } catch (const std::exception&) {
      return rows::current_status();
    }
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(length));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(length, buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, count);
  }

  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::shared_ptr<const io::InputFile> file_;
  std::int64_t position_ = 0;
};

std::optional<arrow::Compression::type> compression_of(std::string_view start) {
  if (start.starts_with("\x1f\x8b")) return arrow::Compression::GZIP;
  if (start.starts_with("\x28\xb5\x2f\xfd")) return arrow::Compression::ZSTD;
  if (start.starts_with("\x04\x22\x4d\x18")) return arrow::Compression::LZ4_FRAME;
  if (start.starts_with("BZh") && start.ends_with("1AY&SY")) return arrow::Compression::BZ2;
  return std::nullopt;
}

}  // namespace

ByteStream::ByteStream(std::shared_ptr<const io::InputFile> file) {
  const auto compression =
      compression_of(rows::read_range(*file, 0, std::min<std::int64_t>(file->size(), 10)));
  stream_ = std::make_shared<ForwardStream>(std::move(file));
  if (!compression) return;
  codec_ = rows::checked(arrow::util::Codec::Create(*compression));
  stream_ = rows::checked(arrow::io::CompressedInputStream::Make(codec_.get(), stream_));
}

std::string ByteStream::read(std::int64_t length) {
  std::string bytes;
  arrow::Result<std::int64_t> count = 0;
  bytes.resize_and_overwrite(length, [&](char* into, std::size_t) {
    count = stream_->Read(length, into);
    return count.ValueOr(0);
  });
  with_context(is_compressed() ? "the file cannot be inflated" : "the file cannot be read",
               [&] { rows::check(count.status()); });
  return bytes;
}

}  // namespace icekeel::input

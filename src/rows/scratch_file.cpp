#include "rows/scratch_file.h"

#include <filesystem>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/random.h"
#include "base/units.h"

namespace icekeel::rows {
namespace {

class ScratchOutput final : public io::OutputFile {
 public:
  explicit ScratchOutput(std::shared_ptr<ScratchFile> file) : file_(std::move(file)) {}
  void append(std::string_view bytes) override { file_->append(bytes); }
  void close() override {}

 private:
  std::shared_ptr<ScratchFile> file_;
};

}  // namespace

void ScratchFile::append(std::string_view bytes) {
  check_cancelled();
  if (!writing_ && std::ssize(bytes_) + std::ssize(bytes) <= 4 * mib) {
    bytes_ += bytes;
    return;
  }
  namespace fs = std::filesystem;
  try {
    if (!writing_) {
      const fs::path path = fs::temp_directory_path() / ("icekeel-" + random_uuid());
      writing_.emplace(io::FileDescriptor::create(path));
      fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
      reading_.emplace(io::FileDescriptor::open_to_read(path));
      fs::remove(path);
      writing_->append(std::exchange(bytes_, {}));
    }
    writing_->append(bytes);
  } catch (const std::exception& failure) {
    throw Error(ErrorKind::io, fmt::format("cannot write a temporary file: {}", failure.what()),
                "Set TMPDIR to a folder that exists and has room.");
  }
}

std::int64_t ScratchFile::size() const {
  return writing_ ? writing_->size() : std::ssize(bytes_);
}

std::int64_t ScratchFile::read_at(std::int64_t offset, std::span<char> into) const {
  check_cancelled();
  if (reading_) return reading_->read_at(offset, into);
  return static_cast<std::int64_t>(bytes_.copy(into.data(), into.size(), std::min(offset, size())));
}

std::optional<std::int64_t> free_scratch_bytes() {
  std::error_code failure;
  const std::uintmax_t bytes =
      std::filesystem::space(std::filesystem::temp_directory_path(failure), failure).available;
  return failure || !std::in_range<std::int64_t>(bytes) ? std::nullopt
                                                        : std::optional(static_cast<std::int64_t>(bytes));
}

std::unique_ptr<io::OutputFile> output_to(std::shared_ptr<ScratchFile> file) {
  return std::make_unique<ScratchOutput>(std::move(file));
}

}  // namespace icekeel::rows

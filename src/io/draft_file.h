#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/interrupt.h"
#include "io/file_descriptor.h"
#include "io/store.h"

namespace icekeel::io {

/// A local output file that appears atomically on `close`, or not at all. A symbolic link is followed, and an
/// existing file's mode is kept. Errors name the file.
class DraftFile final : public OutputFile {
 public:
  /// Throws if `path` cannot be written. `contents` is for messages, such as "the report".
  DraftFile(std::string path, std::string contents);
  ~DraftFile() override;
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  void append(std::string_view bytes) override;
  void close() override;

 private:
  template <typename Body>
  void writing(Body body) const;

  InterruptGuard guard_;
  /// The path as the user typed it.
  std::string path_;
  std::string contents_;
  std::filesystem::path target_;
  /// The temporary file. It is beside the target, so that the rename is atomic.
  std::filesystem::path draft_;
  std::optional<FileDescriptor> file_;
};

}  // namespace icekeel::io

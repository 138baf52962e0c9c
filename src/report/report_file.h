#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace icekeel {

/// A local file that is replaced whole or not at all. A link is followed, and an old file's mode is kept.
class ReportFile {
 public:
  /// Throws if `path` cannot be written, so that a long survey is not wasted. Leaves nothing behind.
  explicit ReportFile(std::string path);

  void write(std::string_view page) const;

 private:
  /// As it was typed.
  std::string path_;
  std::filesystem::path target_;
};

}  // namespace icekeel

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/file_descriptor.h"
#include "io/store.h"

namespace icekeel::rows {

/// A temporary buffer that is written once and then read back. Past a few MiB it spills to an unnamed file in
/// `TMPDIR`, so not even a kill leaves the file behind.
class ScratchFile final : public io::InputFile {
 public:
  void append(std::string_view bytes);

  std::int64_t size() const override;
  std::int64_t read_at(std::int64_t offset, std::span<char> into) const override;

 private:
  std::string bytes_;
  std::optional<io::FileDescriptor> writing_;
  std::optional<io::FileDescriptor> reading_;
};

/// The free space of `TMPDIR`. Nothing if it cannot be told.
std::optional<std::int64_t> free_scratch_bytes();

std::unique_ptr<io::OutputFile> output_to(std::shared_ptr<ScratchFile> file);

}  // namespace icekeel::rows

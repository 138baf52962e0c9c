#pragma once

#include <memory>
#include <string>

#include "io/store.h"

namespace arrow {
namespace io {
class InputStream;
}
namespace util {
class Codec;
}
}  // namespace arrow

namespace icekeel::input {

/// A file's bytes from its start, inflated if they begin as gzip, zstd, bzip2 or LZ4 do.
class ByteStream {
 public:
  explicit ByteStream(std::shared_ptr<const io::InputFile> file);

  bool is_compressed() const { return codec_ != nullptr; }
  /// Up to `length` more. Empty at the end.
  std::string read(std::int64_t length);

 private:
  std::shared_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> stream_;
};

}  // namespace icekeel::input

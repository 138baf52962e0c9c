#pragma once

#include <arrow/buffer.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "pages/source_page.h"

namespace icekeel::rows {

/// A page that starts at a row of an array.
struct PageStart {
  std::int64_t row = 0;
  std::shared_ptr<const pages::SourcePage> page;
};

/// An array's buffer of values or offsets, with the Parquet pages that it was decoded from. Whatever changes
/// the rows makes a new buffer, so the pages reach an encoder only where they may be of use.
class PagedBuffer final : public arrow::Buffer {
 public:
  PagedBuffer(const std::shared_ptr<arrow::Buffer>& buffer, std::vector<PageStart> starts)
      : arrow::Buffer(buffer, 0, buffer->size()), starts_(std::move(starts)) {}

  const std::vector<PageStart>& starts() const { return starts_; }

 private:
  std::vector<PageStart> starts_;
};

}  // namespace icekeel::rows

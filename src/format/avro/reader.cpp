#include "format/avro/reader.h"

namespace icekeel::inline format::avro {

Reader::Reader(std::string_view file, Projection& projection, std::size_t cell_count)
    : container_(file), program_(projection.program_for(container_.schema_json())), cells_(cell_count) {}

bool Reader::next() {
  while (records_left_ == 0) {
    // Deflate has no checksum, so this is often the only sign of a changed byte or a forged count.
    if (block_.remaining() > 0) fail_invalid("a block is garbled: it has bytes beyond its last record");
    const auto block = container_.next_block();
    if (!block) return false;
    if (block->records > block->bytes.size()) {
      fail_invalid("a block claims {} records in only {} bytes", block->records, block->bytes.size());
    }
    block_ = Cursor(block->bytes);
    records_left_ = block->records;
  }
  --records_left_;
  for (Cell& cell : cells_) cell.kind = Kind::null;
  run(*program_, block_, cells_);
  return true;
}

}  // namespace icekeel::inline format::avro

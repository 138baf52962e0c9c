#include "rows/spool.h"

#include <array>

#include "base/bytes.h"
#include "base/units.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {
namespace {

constexpr std::size_t block_bytes = 32 * kib;

/// The length of a record's bytes, and its two numbers.
using Header = std::array<std::int64_t, 3>;

void read_block(std::string_view block, const std::function<void(const Spool::Record&)>& visit) {
  while (!block.empty()) {
    const auto [length, first, second] = load<Header>(block);
    visit({block.substr(sizeof(Header), length), first, second});
    block.remove_prefix(sizeof(Header) + length);
  }
}

}  // namespace

void Spool::add(const Record& record, std::size_t spill_partition) {
  auto& [blocks, open] = spill_partitions_[spill_partition];
  if (!open.empty() && open.size() + sizeof(Header) + record.bytes.size() > block_bytes) {
    blocks.push_back({file_.size(), std::ssize(open)});
    file_.append(open);
    open.clear();
  }
  append(open, Header{std::ssize(record.bytes), record.first, record.second});
  open += record.bytes;
}

void Spool::for_each(const std::function<void(const Record&)>& visit, std::size_t spill_partition) const {
  for (const io::ByteRange& block : spill_partitions_[spill_partition].blocks)
    read_block(read_range(file_, block.offset, block.length), visit);
  read_block(spill_partitions_[spill_partition].open, visit);
}

}  // namespace icekeel::rows

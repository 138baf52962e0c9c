#include "pages/hybrid.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "pages/buffers.h"
#include "pages/varints.h"

namespace icekeel::pages {
namespace {

/// Only the last run of a page may have a count that is no multiple of eight, since it is padded.
void append_packed(std::string& bytes, std::span<const std::uint32_t> values, int width) {
  if (values.empty()) return;
  const std::size_t whole = values.size() / group_values;
  const auto rest = values.subspan(whole * group_values);
  append_varint(bytes, ((whole + (rest.empty() ? 0 : 1)) << 1) | 1);
  pack_groups(values.data(), whole, width, extend(bytes, whole * width));
  if (rest.empty()) return;
  std::array<std::uint32_t, group_values> last{};
  std::ranges::copy(rest, last.begin());
  pack_groups(last.data(), 1, width, extend(bytes, width));
}

}  // namespace

void append_hybrid_run(std::string& bytes, std::uint32_t value, std::size_t count, int width) {
  append_varint(bytes, count << 1);
  bytes.append(reinterpret_cast<const char*>(&value), (width + 7) / 8);
}

void append_hybrid(std::string& bytes, std::span<const std::uint32_t> values, int width) {
  // A shorter run would save less than its header and the next packed run's cost.
  const std::size_t shortest_run = std::max<std::size_t>(group_values, 48 / width);
  std::size_t written = 0;
  for (std::size_t at = 0; at + shortest_run <= values.size();) {
    const std::uint32_t value = values[at];
    std::size_t end = at + 1;
    if (((value ^ values[at + 3]) | (value ^ values[at + 5]) | (value ^ values[at + shortest_run - 1])) ==
        0) {
      while (end < values.size() && values[end] == value) ++end;
    }
    if (end - at < shortest_run) {
      at += group_values;
      continue;
    }
    append_packed(bytes, values.subspan(written, at - written), width);
    append_hybrid_run(bytes, value, end - at, width);
    written = at = end;
  }
  append_packed(bytes, values.subspan(written), width);
}

HybridDecoder::HybridDecoder(std::string_view bytes, int width) : rest_(bytes), width_(width) {
  if (width > max_bit_width) fail_invalid("a page has numbers of {} bits", width);
}

void HybridDecoder::start_run() {
  const std::uint64_t header = take_varint(rest_).value_or(0);
  const std::size_t count = std::min<std::uint64_t>(header >> 1, INT32_MAX);
  const bool is_packed = (header & 1) != 0;
  const std::size_t length = is_packed ? count * width_ : (width_ + 7) / 8;
  left_ = is_packed ? count * group_values : count;
  // Some writers do not pad the last group.
  if (length > rest_.size()) left_ = is_packed ? rest_.size() * 8 / width_ : 0;
  if (left_ == 0) fail_invalid("a page holds fewer values than its header says");
  packed_ = is_packed ? std::to_address(rest_.begin()) : nullptr;
  group_read_ = group_values;
  repeated_ = 0;
  if (!is_packed) rest_.copy(reinterpret_cast<char*>(&repeated_), length);
  rest_.remove_prefix(std::min(length, rest_.size()));
}

std::size_t HybridDecoder::read_packed(std::span<std::uint32_t> into) {
  if (group_read_ == group_values) {
    const std::size_t groups = into.size() / group_values;
    unpack_groups(packed_, std::max<std::size_t>(groups, 1), width_,
                  groups > 0 ? into.data() : group_.data());
    packed_ += std::max<std::size_t>(groups, 1) * width_;
    if (groups > 0) return groups * group_values;
    group_read_ = 0;
  }
  const std::size_t count = std::min(into.size(), group_values - group_read_);
  std::copy_n(group_.begin() + group_read_, count, into.begin());
  group_read_ += count;
  return count;
}

void HybridDecoder::read(std::span<std::uint32_t> into) {
  while (!into.empty()) {
    if (left_ == 0) start_run();
    std::size_t count = std::min(left_, into.size());
    if (packed_ == nullptr) {
      std::fill_n(into.begin(), count, repeated_);
    } else {
      count = read_packed(into.first(count));
    }
    left_ -= count;
    into = into.subspan(count);
  }
}

bool HybridDecoder::skip_repeats(std::uint32_t value, std::size_t count) {
  if (left_ == 0 && count > 0) start_run();
  if (packed_ != nullptr || repeated_ != value || left_ < count) return false;
  left_ -= count;
  return true;
}

}  // namespace icekeel::pages

#include "io/object/object_input.h"

#include <algorithm>
#include <deque>
#include <future>
#include <map>

#include "base/cancellation.h"
#include "base/mutex.h"

namespace icekeel::io {
namespace {

constexpr std::int64_t footer_bytes = 256 * kib;
constexpr std::int64_t block_bytes = 4 * mib;
/// Reading through a gap of this size takes less time than another request.
constexpr std::int64_t widest_gap_bytes = 512 * kib;
/// How much is prefetched as soon as `will_read` is called. The remainder is fetched as the reader advances.
constexpr std::int64_t eager_bytes = 16 * mib;
constexpr std::size_t blocks_ahead = 2;
constexpr std::size_t parts_at_once = 8;

class ObjectInput final : public InputFile {
 public:
  ObjectInput(std::shared_ptr<const ObjectService> service, std::string location, FetchedRange first)
      : service_(std::move(service)), location_(std::move(location)), first_(std::move(first)) {}

  std::int64_t size() const override { return first_.object_bytes; }

  std::int64_t read_at(std::int64_t offset, std::span<char> into) const override {
    if (offset < 0 || offset >= size()) return 0;
    const std::int64_t length = std::min(std::ssize(into), size() - offset);
    for (std::int64_t done = 0; done < length;)
      done += read_some(offset + done, into.subspan(done, length - done));
    return length;
  }

  void will_read(std::span<const ByteRange> ranges) const override {
    std::vector<ByteRange> sorted(std::from_range, ranges);
    std::ranges::sort(sorted, {}, &ByteRange::offset);
    const MutexLock lock(mutex_);
    std::vector<std::int64_t> starts;
    for (const auto [offset, length] : sorted) {
      if (offset < 0 || offset >= size() || length <= 0 || is_held(offset)) continue;
      const std::int64_t end = offset + std::min(length, size() - offset);
      plan(offset, is_held(end - 1) ? first_.offset : end);
      starts.push_back(offset);
    }
    std::int64_t asked = 0;
    for (std::size_t ahead = 0; ahead <= blocks_ahead; ++ahead) {
      for (const std::int64_t offset : starts) {
        if (asked < eager_bytes) asked += start(block_at(offset), ahead);
      }
    }
  }

 private:
  struct Block {
    std::int64_t end = 0;
    /// The block is dropped once all of its hinted bytes have been read.
    std::int64_t unread = 0;
    std::shared_future<std::string> bytes;
  };
  using Blocks = std::map<std::int64_t, Block>;

  bool is_held(std::int64_t offset) const {
    return offset >= first_.offset && offset < first_.offset + std::ssize(first_.bytes);
  }

  std::string fetch(std::int64_t offset, std::int64_t length) const {
    FetchedRange range = service_->get(location_, offset, length);
    if (range.object_bytes != size() || std::ssize(range.bytes) != length)
      throw Error(ErrorKind::io, "the file changed while it was being read");
    return std::move(range.bytes);
  }

  Blocks::iterator block_at(std::int64_t offset) const REQUIRES(mutex_) {
    const auto after = blocks_.upper_bound(offset);
    return after != blocks_.begin() && std::prev(after)->second.end > offset ? std::prev(after)
                                                                             : blocks_.end();
  }

  /// Covers the range with blocks, extending the previous block if that has not been requested yet.
  void plan(std::int64_t offset, std::int64_t end) const REQUIRES(mutex_) {
    while (offset < end) {
      auto block = block_at(offset);
      if (block == blocks_.end()) {
        const auto after = blocks_.upper_bound(offset);
        block = after == blocks_.begin() ? blocks_.end() : std::prev(after);
        if (block == blocks_.end() || block->second.bytes.valid() ||
            offset - block->second.end > widest_gap_bytes || offset - block->first >= block_bytes) {
          block = blocks_.try_emplace(offset).first;
        }
        block->second.end =
            std::min({end, block->first + block_bytes, after == blocks_.end() ? end : after->first});
      }
      const std::int64_t covered = std::min(end, block->second.end) - offset;
      block->second.unread += covered;
      offset += covered;
    }
  }

  /// Requests this block and the next `ahead` blocks. Returns the number of newly requested bytes.
  std::int64_t start(Blocks::iterator block, std::size_t ahead) const REQUIRES(mutex_) {
    std::int64_t asked = 0;
    for (std::size_t i = 0; i <= ahead && block != blocks_.end(); ++i, ++block) {
      if (block->second.bytes.valid()) continue;
      const std::int64_t length = block->second.end - block->first;
      block->second.bytes = std::async(
          std::launch::async,
          with_current_stop_token([this, offset = block->first, length] { return fetch(offset, length); }));
      asked += length;
    }
    return asked;
  }

  /// Reads at least one byte.
  std::int64_t read_some(std::int64_t offset, std::span<char> into) const {
    if (is_held(offset))
      return static_cast<std::int64_t>(first_.bytes.copy(into.data(), into.size(), offset - first_.offset));
    MutexLock lock(mutex_);
    const auto block = block_at(offset);
    if (block == blocks_.end()) {
      const auto after = blocks_.upper_bound(offset);
      std::int64_t end = offset + std::ssize(into);
      if (after != blocks_.end()) end = std::min(end, after->first);
      if (first_.offset > offset) end = std::min(end, first_.offset);
      lock.unlock();
      read_unannounced(offset, into.first(end - offset));
      return end - offset;
    }
    start(block, blocks_ahead);
    const std::int64_t block_start = block->first;
    const std::int64_t length = std::min(std::ssize(into), block->second.end - offset);
    const std::shared_future<std::string> bytes = block->second.bytes;
    block->second.unread -= length;
    if (block->second.unread <= 0) blocks_.erase(block);
    lock.unlock();
    return static_cast<std::int64_t>(bytes.get().copy(into.data(), length, offset - block_start));
  }

  void read_unannounced(std::int64_t offset, std::span<char> into) const {
    std::deque<std::future<void>> parts;
    for (std::int64_t done = 0; done < std::ssize(into); done += small_object_bytes) {
      const std::span<char> part = into.subspan(done, std::min(small_object_bytes, std::ssize(into) - done));
      const auto fill = [this, part, at = offset + done] {
        fetch(at, std::ssize(part)).copy(part.data(), part.size());
      };
      parts.push_back(std::async(part.size() == into.size() ? std::launch::deferred : std::launch::async,
                                 with_current_stop_token(fill)));
      if (parts.size() < parts_at_once) continue;
      parts.front().get();
      parts.pop_front();
    }
    for (std::future<void>& part : parts) part.get();
  }

  std::shared_ptr<const ObjectService> service_;
  std::string location_;
  FetchedRange first_;
  mutable Mutex mutex_;
  /// This is the last member, so that pending requests end before anything that they use is destroyed.
  mutable Blocks blocks_ GUARDED_BY(mutex_);
};

}  // namespace

FetchedRange fetch_first(const ObjectService& service, std::string_view location,
                         std::int64_t expected_bytes) {
  const bool is_small = expected_bytes >= 0 && expected_bytes <= small_object_bytes;
  return is_small ? service.get(location, 0, small_object_bytes)
                  : service.get(location, std::nullopt, footer_bytes);
}

std::unique_ptr<InputFile> open_object(std::shared_ptr<const ObjectService> service, std::string location,
                                       FetchedRange first) {
  return std::make_unique<ObjectInput>(std::move(service), std::move(location), std::move(first));
}

}  // namespace icekeel::io

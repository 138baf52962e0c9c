#include "io/object/read_ahead.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <thread>
#include <unordered_map>

#include "base/cancellation.h"
#include "base/mutex.h"
#include "io/object/object_input.h"

namespace icekeel::io {
namespace {

constexpr std::int64_t budget_bytes = 32 * mib;
/// Concurrent queues share this many threads, and no queue starves.
constexpr std::size_t max_threads = 96;
constexpr std::size_t min_threads = 8;

/// The minimum cost also limits the number of buffered responses.
std::int64_t cost_of(const SizedFile& file) {
  return file.size_bytes > small_object_bytes ? mib : std::max(file.size_bytes, 16 * kib);
}

}  // namespace

class ReadAheads::Queue {
 public:
  Queue(std::shared_ptr<const ObjectService> service, std::vector<SizedFile> files, std::size_t threads)
      : service_(std::move(service)), files_(std::move(files)), replies_(files_.size()) {
    std::int64_t total = 0;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      if (untaken_.emplace(files_[i].location, i).second) total += cost_of(files_[i]);
    }
    const std::size_t fitting = files_.size() * budget_bytes / std::max(total, budget_bytes);
    for (std::size_t i = 0; i < std::min(fitting + 1, threads); ++i)
      threads_.emplace_back([this](const std::stop_token& stop) {
        const StopScope scope(operation_);
        work(stop);
      });
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  bool has_unasked() {
    const MutexLock lock(mutex_);
    return next_ < files_.size();
  }

  /// The future is invalid if the request has not been made. The request is then never made.
  std::future<FetchedRange> take(std::string_view location) {
    const MutexLock lock(mutex_);
    const auto found = untaken_.find(location);
    // The reply to a cancelled operation may be a failure that another reader of the store would not meet.
    if (found == untaken_.end() || operation_.stop_requested()) return {};
    const std::size_t i = found->second;
    untaken_.erase(found);
    if (replies_[i].valid()) held_bytes_ -= cost_of(files_[i]);
    room_.notify_one();
    return std::move(replies_[i]);
  }

 private:
  void work(const std::stop_token& stop) {
    MutexLock lock(mutex_);
    const auto has_room = [&] {
      mutex_.assume_held();
      return next_ == files_.size() || held_bytes_ < budget_bytes;
    };
    while (room_.wait(lock.native(), stop, has_room) && next_ < files_.size() && !stop.stop_requested()) {
      const std::size_t i = next_++;
      const SizedFile& file = files_[i];
      if (const auto found = untaken_.find(file.location); found == untaken_.end() || found->second != i)
        continue;
      std::packaged_task<FetchedRange()> request(
          [&] { return fetch_first(*service_, file.location, file.size_bytes); });
      replies_[i] = request.get_future();
      held_bytes_ += cost_of(file);
      if (held_bytes_ < budget_bytes) room_.notify_one();
      lock.unlock();
      request();
      lock.lock();
    }
  }

  std::shared_ptr<const ObjectService> service_;
  const std::vector<SizedFile> files_;

  const std::stop_token operation_ = current_stop_token();
  Mutex mutex_;
  std::condition_variable_any room_;
  std::unordered_map<std::string_view, std::size_t> untaken_ GUARDED_BY(mutex_);
  std::vector<std::future<FetchedRange>> replies_ GUARDED_BY(mutex_);
  std::size_t next_ GUARDED_BY(mutex_) = 0;
  std::int64_t held_bytes_ GUARDED_BY(mutex_) = 0;
  std::vector<std::jthread> threads_;
};

ReadAhead ReadAheads::start(std::vector<SizedFile> files) {
  if (files.size() < 2) return {};
  MutexLock lock(mutex_);
  queues_.remove_if([](const std::weak_ptr<Queue>& old) { return old.expired(); });
  const auto others = std::ranges::count_if(queues_, [](const std::weak_ptr<Queue>& other) {
    const std::shared_ptr<Queue> queue = other.lock();
    return queue && queue->has_unasked();
  });
  const std::size_t threads = std::max(max_threads / (others + 1), min_threads);
  lock.unlock();
  auto queue = std::make_shared<Queue>(service_, std::move(files), threads);
  lock.lock();
  queues_.push_back(queue);
  return queue;
}

std::optional<FetchedRange> ReadAheads::take(std::string_view location) {
  MutexLock lock(mutex_);
  const std::vector<std::weak_ptr<Queue>> queues(std::from_range, queues_);
  lock.unlock();
  for (const std::weak_ptr<Queue>& weak : queues) {
    const std::shared_ptr<Queue> queue = weak.lock();
    if (auto reply = queue ? queue->take(location) : std::future<FetchedRange>(); reply.valid())
      return reply.get();
  }
  return std::nullopt;
}

}  // namespace icekeel::io

#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <cassert>
#include <condition_variable>
#include <exception>
#include <system_error>
#include <thread>

#include "base/cancellation.h"
#include "base/mutex.h"

namespace icekeel::inline base {

/// One call of `map_in_order`. Every thread produces; whichever finds the next result ready consumes.
class Workers::Loop {
 public:
  Loop(Workers& workers, std::size_t count, const Task& produce, const Task& consume)
      : workers_(workers), count_(count), produce_(produce), consume_(consume), slots_(workers.window()) {}

  void run() {
    work(/*recruits=*/true);
    leave();
    helpers_.clear();
    const MutexLock lock(mutex_);
    assert(failure_ || consumed_ == count_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Slot {
    bool ready = false;
    std::exception_ptr failure;
  };

  static std::exception_ptr attempt(const Task& task, std::size_t i) {
    try {
      task(i);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  void work(bool recruits) {
    MutexLock lock(mutex_);
    while (true) {
      while (!failure_ && started_ < count_ && started_ >= consumed_ + slots_.size())
        room_.wait(lock.native());
      if (failure_ || started_ == count_) return;
      const std::size_t i = started_++;
      const std::size_t unstarted = count_ - started_;
      lock.unlock();
      if (recruits) recruit(unstarted);
      const std::exception_ptr failure = attempt(produce_, i);
      lock.lock();
      assert(i >= consumed_ && !slots_[i % slots_.size()].ready && "the window keeps a slot for each task");
      slots_[i % slots_.size()] = {.ready = true, .failure = failure};
      if (!consuming_) consume_ready();
    }
  }

  void consume_ready() REQUIRES(mutex_) {
    assert(!consuming_ && "results are consumed by one thread at a time");
    consuming_ = true;
    while (!failure_ && slots_[consumed_ % slots_.size()].ready) {
      const std::size_t i = consumed_;
      std::exception_ptr failure = std::exchange(slots_[i % slots_.size()], {}).failure;
      if (!failure) {
        const MutexUnlock unlocked(mutex_);
        failure = attempt(consume_, i);
      }
      failure_ = failure;
      ++consumed_;
      room_.notify_all();
    }
    consuming_ = false;
  }

  /// A thread that has run out of work returns its slot to the budget. The last thread's slot goes to the
  /// caller, which is waiting.
  void leave() {
    if (--working_ > 0) ++workers_.unused_threads_;
  }

  void recruit(std::size_t unstarted) {
    for (int unused = workers_.unused_threads_; unused > 0 && helpers_.size() < unstarted;
         unused = workers_.unused_threads_) {
      if (!workers_.unused_threads_.compare_exchange_weak(unused, unused - 1)) continue;
      try {
        ++working_;
        helpers_.emplace_back([this, token = current_stop_token()] {
          const StopScope scope(token);
          work(/*recruits=*/false);
          leave();
        });
      } catch (const std::system_error&) {
        --working_;
        return;  // The system cannot start more threads, so this slot stays used.
      }
    }
  }

  Workers& workers_;
  const std::size_t count_;
  const Task& produce_;
  const Task& consume_;

  Mutex mutex_;
  std::condition_variable room_;
  std::vector<Slot> slots_ GUARDED_BY(mutex_);
  std::size_t started_ GUARDED_BY(mutex_) = 0;
  std::size_t consumed_ GUARDED_BY(mutex_) = 0;
  bool consuming_ GUARDED_BY(mutex_) = false;
  std::exception_ptr failure_ GUARDED_BY(mutex_);

  std::atomic<int> working_ = 1;
  std::vector<std::jthread> helpers_;  // Touched only by the thread that called `run`.
};

void Workers::run(std::size_t count, const Task& produce, const Task& consume) {
  Loop(*this, count, produce, consume).run();
}

Workers& calling_thread_only() {
  static Workers alone(1);
  return alone;
}

Workers& waiting_workers() {
  static Workers shared(128);
  return shared;
}

int available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace icekeel::inline base

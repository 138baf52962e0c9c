#pragma once

// Mutexes whose use clang checks at compile time, with -Wthread-safety. Other compilers ignore the
// annotations.

#include <mutex>
#include <shared_mutex>

#ifdef __clang__
#define THREAD_ANNOTATION(annotation) __attribute__((annotation))
#else
#define THREAD_ANNOTATION(annotation)
#endif

/// On a member: it may be used only while `mutex` is held.
#define GUARDED_BY(mutex) THREAD_ANNOTATION(guarded_by(mutex))
/// On a function: its caller holds `mutex`.
#define REQUIRES(mutex) THREAD_ANNOTATION(requires_capability(mutex))

namespace icekeel::inline base {

/// A `std::mutex` that members can be `GUARDED_BY`. Hold it through a `MutexLock`.
class THREAD_ANNOTATION(capability("mutex")) Mutex {
 public:
  /// Tells clang that the mutex is held where it cannot see so: in a lambda that is called under the lock.
  void assume_held() const THREAD_ANNOTATION(assert_capability(this)) {}

 private:
  friend class MutexLock;
  friend class MutexUnlock;
  std::mutex mutex_;
};

/// A scoped lock on a `Mutex`, held until the end of the scope or until `unlock`.
class THREAD_ANNOTATION(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) THREAD_ANNOTATION(acquire_capability(mutex)) : lock_(mutex.mutex_) {}
  ~MutexLock() THREAD_ANNOTATION(release_capability()) = default;
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;

  void unlock() THREAD_ANNOTATION(release_capability()) { lock_.unlock(); }
  void lock() THREAD_ANNOTATION(acquire_capability()) { lock_.lock(); }
  /// Only for a condition variable's `wait`, which returns with the mutex held again.
  std::unique_lock<std::mutex>& native() { return lock_; }

 private:
  std::unique_lock<std::mutex> lock_;
};

/// The inverse of a scoped lock: releases a `Mutex` that the caller holds, and reacquires it at the end of
/// the scope.
class THREAD_ANNOTATION(scoped_lockable) MutexUnlock {
 public:
  explicit MutexUnlock(Mutex& mutex) THREAD_ANNOTATION(release_capability(mutex)) : mutex_(mutex.mutex_) {
    mutex_.unlock();
  }
  ~MutexUnlock() THREAD_ANNOTATION(release_capability()) { mutex_.lock(); }
  MutexUnlock(const MutexUnlock&) = delete;
  MutexUnlock& operator=(const MutexUnlock&) = delete;

 private:
  std::mutex& mutex_;
};

/// A `std::shared_mutex`. Guarded members may be read under a `ReaderLock`, and changed under a `WriterLock`.
class THREAD_ANNOTATION(capability("mutex")) SharedMutex {
  friend class ReaderLock;
  friend class WriterLock;
  std::shared_mutex mutex_;
};

/// A scoped shared lock on a `SharedMutex`.
class THREAD_ANNOTATION(scoped_lockable) ReaderLock {
 public:
  explicit ReaderLock(SharedMutex& mutex) THREAD_ANNOTATION(acquire_shared_capability(mutex))
      : lock_(mutex.mutex_) {}
  ~ReaderLock() THREAD_ANNOTATION(release_capability()) = default;

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

/// A scoped exclusive lock on a `SharedMutex`.
class THREAD_ANNOTATION(scoped_lockable) WriterLock {
 public:
  explicit WriterLock(SharedMutex& mutex) THREAD_ANNOTATION(acquire_capability(mutex))
      : lock_(mutex.mutex_) {}
  ~WriterLock() THREAD_ANNOTATION(release_capability()) = default;

 private:
  std::scoped_lock<std::shared_mutex> lock_;
};

}  // namespace icekeel::inline base

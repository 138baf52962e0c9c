#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "base/mutex.h"

namespace icekeel::console {

/// The model's only way to wait for anything: work runs elsewhere, and its result comes back as a function to
/// call on the model's own thread. Copies share one queue, and may outlive the model.
class Background {
 public:
  using Action = std::function<void()>;
  /// Runs the action on another thread.
  using Start = std::function<void(Action)>;

  /// By default each piece of work gets a detached thread, so stalled work blocks nothing else.
  explicit Background(Start start = start_thread) : start_(std::move(start)) {}

  /// A copy that counts its own work, so that a source that stalls does not crowd out the others.
  Background with_own_limit() const;
  /// Whether too much work is in progress. Optional work should then wait, since a stalled thread cannot be
  /// cancelled.
  bool is_crowded() const;

  /// `work` must not throw.
  void run(std::function<Action()> work) const;
  /// Queues an action for the model's thread. Thread-safe.
  void post(Action action) const;
  /// Runs the posted actions. Returns false if there were none.
  bool deliver() const;

 private:
  /// The actions that wait to run on the model's thread.
  struct Queue {
    Mutex mutex;
    std::vector<Action> actions GUARDED_BY(mutex);
  };

  static void start_thread(Action action);

  Start start_;
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::shared_ptr<std::atomic<int>> under_way_ = std::make_shared<std::atomic<int>>();
};

}  // namespace icekeel::console

#include "console/model/background.h"

#include <thread>
#include <utility>

namespace icekeel::console {

void Background::start_thread(Action action) {
  std::thread(std::move(action)).detach();
}

Background Background::with_own_limit() const {
  Background copy = *this;
  copy.under_way_ = std::make_shared<std::atomic<int>>();
  return copy;
}

bool Background::is_crowded() const {
  constexpr int max_under_way = 64;
  return *under_way_ >= max_under_way;
}

void Background::run(std::function<Action()> work) const {
  ++*under_way_;
  start_([*this, work = std::move(work)] {
    post(work());
    --*under_way_;
  });
}

void Background::post(Action action) const {
  const MutexLock lock(queue_->mutex);
  queue_->actions.push_back(std::move(action));
}

bool Background::deliver() const {
  std::vector<Action> actions;
  {
    const MutexLock lock(queue_->mutex);
    actions.swap(queue_->actions);
  }
  for (const Action& action : actions) action();
  return !actions.empty();
}

}  // namespace icekeel::console

#include "console/model/background.h"

#include <thread>
#include <utility>

namespace icekeel {

void Background::start_thread(Action action) {
  std::thread(std::move(action)).detach();
}

void Background::run(std::function<Action()> work) const {
  start_([*this, work = std::move(work)] { post(work()); });
}

void Background::post(Action action) const {
  const std::scoped_lock lock(queue_->mutex);
  queue_->actions.push_back(std::move(action));
}

bool Background::deliver() const {
  std::vector<Action> actions;
  {
    const std::scoped_lock lock(queue_->mutex);
    actions.swap(queue_->actions);
  }
  for (const Action& action : actions) action();
  return !actions.empty();
}

}  // namespace icekeel

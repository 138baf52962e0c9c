#include "console/model/tab_stack.h"

#include <algorithm>
#include <ranges>

#include "console/content/records.h"

namespace icekeel::console {
namespace {

/// Each may hold a table's metadata.
constexpr std::size_t max_followers = 32;

}  // namespace

TabStack::TabStack(TabGroup subject) : subject_(std::move(subject)) {
  for (Topic& topic : subject_.topics(""))
    tabs_.emplace_back().push_back(std::make_unique<Pane>(std::move(topic)));
}

std::vector<std::string> TabStack::tab_titles() const {
  std::vector<std::string> titles;
  for (const auto& panes : tabs_) titles.push_back(panes.front()->topic().title);
  return titles;
}

std::vector<std::string> TabStack::trail() const {
  std::vector<std::string> titles;
  for (const auto& opened : tabs_[tab_] | std::views::drop(1)) titles.push_back(opened->topic().title);
  return titles;
}

void TabStack::drill() {
  const ListItem* item = pane().selected();
  if (item == nullptr || !pane().topic().drill) return open_record();
  tabs_[tab_].push_back(std::make_unique<Pane>(pane().topic().drill(*item)));
}

void TabStack::open_record() {
  if (const ListItem* item = pane().selected())
    tabs_[tab_].push_back(std::make_unique<Pane>(record_topic("details", item->record)));
}

bool TabStack::go_back() {
  if (tabs_[tab_].size() == 1) return false;
  tabs_[tab_].pop_back();
  return true;
}

void TabStack::choose_snapshot(std::string id) {
  snapshot_id_ = std::move(id);
  std::vector<Topic> topics = subject_.topics(snapshot_id_);
  for (std::size_t i = 0; i < tabs_.size(); ++i) {
    if (!topics[i].depends_on_snapshot) continue;
    tabs_[i].clear();
    tabs_[i].push_back(std::make_unique<Pane>(std::move(topics[i])));
  }
}

TabStack* TabStack::followed() {
  Pane& list = *tabs_[tab_].front();
  const ListItem* item = list.selected();
  if (item == nullptr || !list.topic().follow) return nullptr;
  const std::string last_tab =
      followers_.empty() ? "" : followers_.front().tabs->tab_titles()[followers_.front().tabs->tab()];
  const auto found = std::ranges::find(followers_, item->key, &Follower::key);
  const bool is_known =
      found != followers_.end() && (!found->tabs->subject().shows_its_item || found->record == item->record);
  if (is_known && found == followers_.begin()) return found->tabs.get();

  if (!followers_.empty()) followers_.front().tabs->abandon();
  if (is_known) {
    followers_.splice(followers_.begin(), followers_, found);
  } else {
    if (found != followers_.end()) followers_.erase(found);
    followers_.emplace_front(item->key, item->record, std::make_unique<TabStack>(list.topic().follow(*item)));
    if (followers_.size() > max_followers) followers_.pop_back();
  }
  // The same tab stays in sight, so that items can be compared.
  TabStack& tabs = *followers_.front().tabs;
  const std::vector<std::string> titles = tabs.tab_titles();
  if (const auto same = std::ranges::find(titles, last_tab); same != titles.end())
    tabs.show_tab(same - titles.begin());
  return &tabs;
}

void TabStack::refresh() {
  subject_.forget();
  for (const auto& opened : tabs_ | std::views::join) opened->refresh();
  for (const Follower& follower : followers_) follower.tabs->refresh();
}

void TabStack::abandon() {
  for (const auto& opened : tabs_ | std::views::join) opened->abandon();
  for (const Follower& follower : followers_) follower.tabs->abandon();
}

}  // namespace icekeel::console

#pragma once

#include <list>
#include <memory>

#include "console/model/pane.h"

namespace icekeel::console {

/// The state of one frame: its tabs, the panes that Enter has opened on each, and the frames that its items
/// lead to.
class TabStack {
 public:
  explicit TabStack(TabGroup subject);

  const TabGroup& subject() const { return subject_; }
  std::vector<std::string> tab_titles() const;
  std::size_t tab() const { return tab_; }
  void show_tab(std::size_t tab) { tab_ = tab; }
  /// The one in sight.
  Pane& pane() { return *tabs_[tab_].back(); }
  /// The titles of the panes that were opened to reach it.
  std::vector<std::string> trail() const;

  /// Opens the selected item as its topic says, or else as its record.
  void drill();
  void open_record();
  /// False if no pane was open.
  bool go_back();

  /// Empty for the current one.
  const std::string& snapshot_id() const { return snapshot_id_; }
  void choose_snapshot(std::string id);

  /// The frame for the selected item, as it was left. Null if there is none.
  TabStack* followed();

  // These two reach the frames that it leads to as well.
  void refresh();
  void abandon();

 private:
  struct Follower {
    std::string key;
    Json record;
    std::unique_ptr<TabStack> tabs;
  };

  TabGroup subject_;
  std::vector<std::vector<std::unique_ptr<Pane>>> tabs_;
  std::size_t tab_ = 0;
  std::string snapshot_id_;
  /// The latest first.
  std::list<Follower> followers_;
};

}  // namespace icekeel::console

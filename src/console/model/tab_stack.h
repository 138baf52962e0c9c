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
  /// The visible pane.
  Pane& pane() { return *tabs_[tab_].back(); }
  /// The titles of the panes that were opened to reach the visible one.
  std::vector<std::string> trail() const;

  /// Opens the selected item as its topic says, or else as its record.
  void drill();
  void open_record();
  /// False if no pane was open.
  bool go_back();

  /// Empty for the current snapshot.
  const std::string& snapshot_id() const { return snapshot_id_; }
  void choose_snapshot(std::string id);

  /// The frame for the selected item, as it was left. Null if there is none.
  TabStack* followed();

  // These two also apply to the frames that this frame's items lead to.
  void refresh();
  void abandon();

 private:
  /// The cached frame of one list item.
  struct Follower {
    std::string key;
    Json record;
    std::unique_ptr<TabStack> tabs;
  };

  TabGroup subject_;
  std::vector<std::vector<std::unique_ptr<Pane>>> tabs_;
  std::size_t tab_ = 0;
  std::string snapshot_id_;
  /// Most recently used first.
  std::list<Follower> followers_;
};

}  // namespace icekeel::console

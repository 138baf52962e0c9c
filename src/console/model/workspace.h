#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "console/model/query_editor.h"

namespace icekeel::console {

enum class ViewName : std::uint8_t { catalog, jobs, crawlers };

/// All that is kept of one source while another is shown.
class Workspace {
 public:
  explicit Workspace(SourcePtr source);

  const SourcePtr& source() const { return source_; }
  ViewName view() const { return view_; }
  void show(ViewName view);

  /// The view's frames: its first list, and what the selection in each leads to.
  std::vector<TabStack*> chain();
  /// Those in sight: the chain, or whatever covers it.
  std::vector<TabStack*> visible();
  /// Null while a query is being typed.
  TabStack* focused();
  void focus(const TabStack& tabs);
  /// Along the chain. It stops at the ends, unless it `wraps`.
  void move_focus(int step, bool wraps);
  /// The last of the chain, if it shows a table.
  TabStack* table();

  /// Each covers the view while it is open.
  QueryEditor* editor() const { return editor_.get(); }
  TabStack* browser() const { return browser_.get(); }
  /// With what that query had been edited to, if it has been open before.
  void open_editor(const std::string& query, const AthenaSettings& athena);
  void open_browser(const TableHandle& table);
  /// Undoes the last step inward: a filter, an opened pane, a cover, or a move of the focus.
  void go_back();

  /// Tries again what failed in the focused pane; or else loads its frame again, and those that it leads to.
  void refresh();
  /// Drops every reply that is on its way.
  void leave();

 private:
  struct View {
    std::unique_ptr<TabStack> first;
    std::size_t focus = 0;
  };

  void close_editor();
  View& shown() { return views_.at(std::to_underlying(view_)); }

  SourcePtr source_;
  std::array<View, 3> views_;
  ViewName view_ = ViewName::catalog;
  std::unique_ptr<QueryEditor> editor_;
  /// By the query that each began as.
  std::map<std::string, std::string> drafts_;
  std::string draft_key_;
  std::unique_ptr<TabStack> browser_;
};

}  // namespace icekeel::console

#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "console/model/query_editor.h"

namespace icekeel::console {

/// The console's top-level views.
enum class ViewName : std::uint8_t { catalog, jobs, crawlers };

/// The console's state for one source, which is kept while another source is shown.
class Workspace {
 public:
  explicit Workspace(SourcePtr source);

  const SourcePtr& source() const { return source_; }
  ViewName view() const { return view_; }
  void show(ViewName view);

  /// The view's frames: its first list, and what the selection in each leads to.
  std::vector<TabStack*> chain();
  /// The visible frames: the chain, or the editor or file browser that covers it.
  std::vector<TabStack*> visible();
  /// Null while a query is being typed.
  TabStack* focused();
  void focus(const TabStack& tabs);
  /// Moves the focus along the chain. It stops at the ends, unless it `wraps`.
  void move_focus(int step, bool wraps);
  /// The last of the chain, if it shows a table.
  TabStack* table();

  /// The query editor and the file browser. Each covers the view while it is open.
  QueryEditor* editor() const { return editor_.get(); }
  TabStack* browser() const { return browser_.get(); }
  /// If this query has been open before, the editor restores its edited text.
  void open_editor(const std::string& query, const AthenaSettings& athena);
  void open_browser(const TableHandle& table);
  /// Goes back one level: clears a filter, closes a pane, the editor or the file browser, or moves the focus
  /// back.
  void go_back();

  /// Tries again what failed in the focused pane; or else loads its frame again, and those that it leads to.
  void refresh();
  /// Drops every reply that is on its way.
  void leave();

 private:
  /// One view's first frame, and which frame of its chain has the focus.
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
  /// Edited queries, keyed by their original text.
  std::map<std::string, std::string> drafts_;
  std::string draft_key_;
  std::unique_ptr<TabStack> browser_;
};

}  // namespace icekeel::console

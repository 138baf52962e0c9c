#include "console/model/workspace.h"

#include <algorithm>

#include "console/content/catalog_topics.h"
#include "console/content/file_topics.h"
#include "console/content/glue_topics.h"

namespace icekeel::console {

Workspace::Workspace(SourcePtr source)
    : source_(std::move(source)),
      // The tables have the focus, as soon as there are any.
      views_{View{std::make_unique<TabStack>(catalog_tabs(source_)), 1},
             View{std::make_unique<TabStack>(jobs_tabs(source_))},
             View{std::make_unique<TabStack>(crawlers_tabs(source_))}} {}

void Workspace::show(ViewName view) {
  view_ = view;
  close_editor();
  browser_.reset();
}

std::vector<TabStack*> Workspace::chain() {
  std::vector<TabStack*> decks;
  for (TabStack* tabs = shown().first.get(); tabs != nullptr; tabs = tabs->followed()) decks.push_back(tabs);
  return decks;
}

std::vector<TabStack*> Workspace::visible() {
  if (editor_)
    return editor_->result() != nullptr ? std::vector{editor_->result()} : std::vector<TabStack*>();
  return browser_ ? std::vector{browser_.get()} : chain();
}

TabStack* Workspace::focused() {
  if (editor_) return editor_->focus() == QueryEditor::Focus::result ? editor_->result() : nullptr;
  const std::vector<TabStack*> decks = visible();
  return decks[std::min(shown().focus, decks.size() - 1)];
}

void Workspace::focus(const TabStack& tabs) {
  if (editor_) return editor_->set_focus(QueryEditor::Focus::result);
  const std::vector<TabStack*> decks = chain();
  if (const auto found = std::ranges::find(decks, &tabs); found != decks.end())
    shown().focus = found - decks.begin();
}

void Workspace::move_focus(int step, bool wraps) {
  if (editor_ || browser_) return;
  const std::int64_t count = std::ssize(chain());
  const std::int64_t next = std::min(static_cast<std::int64_t>(shown().focus), count - 1) + step;
  shown().focus = wraps ? remainder_down(next, count) : std::clamp<std::int64_t>(next, 0, count - 1);
}

TabStack* Workspace::table() {
  TabStack* last = chain().back();
  return last->subject().table ? last : nullptr;
}

void Workspace::open_editor(const std::string& query, const AthenaSettings& athena) {
  close_editor();
  draft_key_ = query;
  editor_ = std::make_unique<QueryEditor>(source_, drafts_[query].empty() ? query : drafts_[query], athena);
}

void Workspace::close_editor() {
  if (editor_) drafts_[draft_key_] = editor_->query().text();
  editor_.reset();
}

void Workspace::open_browser(const TableHandle& table) {
  close_editor();
  browser_ =
      std::make_unique<TabStack>(tab_group_of(folder_topic("Files of " + to_string(table.id), table.folder)));
}

void Workspace::go_back() {
  TabStack* tabs = focused();
  if (tabs != nullptr && !tabs->pane().filter().empty()) return tabs->pane().set_filter("");
  if (tabs != nullptr && tabs->go_back()) return;
  if (editor_) return tabs != nullptr ? editor_->set_focus(QueryEditor::Focus::query) : close_editor();
  if (browser_) return browser_.reset();
  move_focus(-1, /*wraps=*/false);
}

void Workspace::refresh() {
  TabStack* tabs = focused();
  if (tabs == nullptr) return;
  Pane& pane = tabs->pane();
  // Pages that came before the failure are kept. Only Ctrl-R runs a query again.
  if (editor_ || (pane.status() == Pane::Status::failed && pane.rows() > 0)) {
    if (pane.status() == Pane::Status::failed) pane.load_more();
    return;
  }
  const std::vector<TabStack*> decks = visible();
  TabStack* list = tabs == decks.front() ? nullptr : *std::prev(std::ranges::find(decks, tabs));
  if (list != nullptr) list->pane().refresh_selected_badge();
  (list != nullptr && tabs->subject().shows_its_item ? list : tabs)->refresh();
}

void Workspace::leave() {
  if (editor_) editor_->cancel();
  if (browser_) browser_->abandon();
  for (const View& view : views_) view.first->abandon();
}

}  // namespace icekeel::console

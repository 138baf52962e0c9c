#include "console/model/workspace.h"

#include <algorithm>

#include "console/content/catalog_topics.h"
#include "console/content/file_topics.h"
#include "console/content/glue_topics.h"

namespace icekeel {

Workspace::Workspace(SourcePtr source)
    : source_(std::move(source)),
      // The tables have the focus, as soon as there are any.
      views_{View{std::make_unique<Deck>(catalog_subject(source_)), 1},
             View{std::make_unique<Deck>(jobs_subject(source_))},
             View{std::make_unique<Deck>(crawlers_subject(source_))}} {}

void Workspace::show(ViewName view) {
  view_ = view;
  close_desk();
  browser_.reset();
}

std::vector<Deck*> Workspace::chain() {
  std::vector<Deck*> decks;
  for (Deck* deck = shown().first.get(); deck != nullptr; deck = deck->followed()) decks.push_back(deck);
  return decks;
}

std::vector<Deck*> Workspace::visible() {
  if (desk_) return desk_->result() != nullptr ? std::vector{desk_->result()} : std::vector<Deck*>();
  return browser_ ? std::vector{browser_.get()} : chain();
}

Deck* Workspace::focused() {
  if (desk_) return desk_->focus() == QueryDesk::Focus::result ? desk_->result() : nullptr;
  const std::vector<Deck*> decks = visible();
  return decks[std::min(shown().focus, decks.size() - 1)];
}

void Workspace::focus(const Deck& deck) {
  if (desk_) return desk_->set_focus(QueryDesk::Focus::result);
  const std::vector<Deck*> decks = chain();
  if (const auto found = std::ranges::find(decks, &deck); found != decks.end())
    shown().focus = found - decks.begin();
}

void Workspace::move_focus(int step, bool wraps) {
  if (desk_ || browser_) return;
  const std::int64_t count = std::ssize(chain());
  const std::int64_t next = std::min(static_cast<std::int64_t>(shown().focus), count - 1) + step;
  shown().focus = wraps ? remainder_down(next, count) : std::clamp<std::int64_t>(next, 0, count - 1);
}

Deck* Workspace::table() {
  Deck* last = chain().back();
  return last->subject().table ? last : nullptr;
}

void Workspace::open_desk(const std::string& query, const AthenaSettings& athena) {
  close_desk();
  draft_key_ = query;
  desk_ = std::make_unique<QueryDesk>(source_, drafts_[query].empty() ? query : drafts_[query], athena);
}

void Workspace::close_desk() {
  if (desk_) drafts_[draft_key_] = desk_->query().text();
  desk_.reset();
}

void Workspace::open_browser(const TableHandle& table) {
  close_desk();
  browser_ =
      std::make_unique<Deck>(subject_of(folder_topic("Files of " + to_string(table.id), table.folder)));
}

void Workspace::go_back() {
  Deck* deck = focused();
  if (deck != nullptr && !deck->pane().filter().empty()) return deck->pane().set_filter("");
  if (deck != nullptr && deck->go_back()) return;
  if (desk_) return deck != nullptr ? desk_->set_focus(QueryDesk::Focus::query) : close_desk();
  if (browser_) return browser_.reset();
  move_focus(-1, /*wraps=*/false);
}

void Workspace::refresh() {
  Deck* deck = focused();
  if (deck == nullptr) return;
  Pane& pane = deck->pane();
  // Pages that came before the failure are kept. A result is never asked for again but by Ctrl-R.
  if (desk_ || (pane.status() == Pane::Status::failed && pane.rows() > 0)) {
    if (pane.status() == Pane::Status::failed) pane.load_more();
    return;
  }
  const std::vector<Deck*> decks = visible();
  Deck* list = deck == decks.front() ? nullptr : *std::prev(std::ranges::find(decks, deck));
  if (list != nullptr) list->pane().refresh_selected_badge();
  (list != nullptr && deck->subject().shows_its_item ? list : deck)->refresh();
}

void Workspace::leave() {
  if (desk_) desk_->cancel();
  if (browser_) browser_->abandon();
  for (const View& view : views_) view.first->abandon();
}

}  // namespace icekeel

#pragma once

// The console's content, as values that hold no screen state. Functions that take a `FetchContext` block, and
// run on other threads; the others are quick, and do no network I/O.

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "catalog/catalog.h"
#include "terminal/page.h"

namespace icekeel::console {

constexpr std::size_t page_items = 100;

/// A fetch's link to the pane that started it, for cancellation and progress.
struct FetchContext {
  std::stop_token stop;
  /// Reports progress to the pane.
  std::function<void(std::string progress)> tell = [](const std::string&) {};

  /// Throws if the answer is no longer wanted.
  void check() const {
    if (stop.stop_requested()) throw cancellation();
  }

  /// Returns `events`, changed so that progress goes to the pane, and throws if the fetch was cancelled.
  Events watching(Events events) const {
    events.progress = [*this](std::string_view task, std::size_t done, std::size_t total) {
      check();
      tell(fmt::format("{} of {} {}", done, total, task));
    };
    return events;
  }
};

/// One row of a list.
struct ListItem {
  /// Identifies the item across a refresh.
  std::string key;
  terminal::GridRow cells;
  /// All of the item's fields.
  Json record;
  /// The values that the state filter matches.
  std::vector<std::string> states;
  /// The snapshot that the item stands for, if any.
  std::string snapshot_id;
};

struct Chunk;
/// Fetches one page. It is idempotent, so a page that failed or was dropped is simply fetched again.
using Fetch = std::function<Chunk(const FetchContext&)>;

/// One page of a list; or a text.
struct Chunk {
  std::vector<terminal::GridColumn> columns;
  std::vector<ListItem> items;
  /// Lays the text out, at any width.
  std::function<void(terminal::Page&)> prose;
  /// Empty after the last page. After a text, it is fetched at once, and gives a fuller text.
  Fetch next;
  /// This page's items replace the earlier ones.
  bool starts_over = false;
  /// For the footer, such as why the list stops.
  std::string remark;
};

struct TabGroup;

/// The content of one pane: how to fetch it, and what its items lead to.
struct Topic {
  std::string title;
  Fetch fetch;
  std::string noun = "item";
  /// What Enter opens. If empty, Enter opens the item's record.
  std::function<Topic(const ListItem&)> drill;
  /// What is shown beside the list, for the item under the cursor.
  std::function<TabGroup(const ListItem&)> follow;
  /// Fills in an item's last cell, from its record. It blocks.
  std::function<terminal::Span(const Json& record, const FetchContext&)> badge;
  bool depends_on_snapshot = false;
  /// Fetching the first page may cost money, so it is never retried.
  bool runs_once = false;
};

/// A folder in a store.
struct StoreFolder {
  std::shared_ptr<const io::Store> store;
  std::string location;
};

/// What the copy, query and browse commands need to know about a table.
struct TableHandle {
  catalog::TableId id;
  /// Finds the table's location. It blocks.
  std::function<StoreFolder()> folder;
};

/// Topics that share a frame, as its tabs.
struct TabGroup {
  std::string title;
  /// The same topics in the same order for any snapshot. An empty id means the current one.
  std::function<std::vector<Topic>(const std::string& snapshot_id)> topics;
  /// Drops the data that the topics have cached, before a refresh.
  std::function<void()> forget = [] {};
  /// The tabs show the selected item's record, so the list must be refreshed with them.
  bool shows_its_item = false;
  std::optional<TableHandle> table;
};

inline TabGroup tab_group_of(const Topic& topic) {
  return {topic.title, [topic](const std::string&) { return std::vector{topic}; }};
}

}  // namespace icekeel::console

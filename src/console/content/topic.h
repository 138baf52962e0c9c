#pragma once

// What there is to look at, as values that hold no state of the screen. Their functions that take an
// `FetchContext` block, and run on other threads; the others are quick, and ask nothing of a network.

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

/// A fetch's link to the pane that asked for it.
struct FetchContext {
  std::stop_token stop;
  /// Says how far it has come.
  std::function<void(std::string progress)> tell = [](const std::string&) {};

  /// Throws if the answer is no longer wanted.
  void check() const {
    if (stop.stop_requested()) throw cancellation();
  }

  /// `events`, but work that reports its progress tells it here, and ends if it is no longer wanted.
  Events watching(Events events) const {
    events.progress = [*this](std::string_view task, std::size_t done, std::size_t total) {
      check();
      tell(fmt::format("{} of {} {}", done, total, task));
    };
    return events;
  }
};

struct ListItem {
  /// Finds it again after a refresh.
  std::string key;
  terminal::GridRow cells;
  /// All that is known of it.
  Json record;
  /// For the filter by state.
  std::vector<std::string> states;
  /// The snapshot that it stands for, if any.
  std::string snapshot_id;
};

struct Chunk;
/// Gives the same page however often it is called, so a page that failed or was dropped is only asked for
/// again.
using Fetch = std::function<Chunk(const FetchContext&)>;

/// One page of a list; or a text.
struct Chunk {
  std::vector<terminal::GridColumn> columns;
  std::vector<ListItem> items;
  /// Lays the text out, at any width.
  std::function<void(terminal::Page&)> prose;
  /// Empty after the last page. After a text, it is fetched at once, and gives a fuller text.
  Fetch next;
  /// Its items take the place of the earlier ones.
  bool starts_over = false;
  /// For the footer, such as why the list stops.
  std::string remark;
};

struct TabGroup;

struct Topic {
  std::string title;
  Fetch fetch;
  std::string noun = "item";
  /// What Enter opens. Without it, the item's record.
  std::function<Topic(const ListItem&)> drill;
  /// What is shown beside the list, for the item under the cursor.
  std::function<TabGroup(const ListItem&)> follow;
  /// Fills in an item's last cell, from its record. It blocks.
  std::function<terminal::Span(const Json& record, const FetchContext&)> badge;
  bool depends_on_snapshot = false;
  /// Its first page may be paid for, so no retry asks for that again.
  bool runs_once = false;
};

struct StoreFolder {
  std::shared_ptr<const io::Store> store;
  std::string location;
};

/// What the hand-offs need of a table.
struct TableHandle {
  catalog::TableId id;
  /// It blocks.
  std::function<StoreFolder()> folder;
};

/// Topics that share a frame, as its tabs.
struct TabGroup {
  std::string title;
  /// The same topics in the same order for any snapshot. An empty id means the current one.
  std::function<std::vector<Topic>(const std::string& snapshot_id)> topics;
  /// Drops what its topics remember between them, before a refresh.
  std::function<void()> forget = [] {};
  /// It shows its item's record, so the list must be refreshed with it.
  bool shows_its_item = false;
  std::optional<TableHandle> table;
};

inline TabGroup tab_group_of(const Topic& topic) {
  return {topic.title, [topic](const std::string&) { return std::vector{topic}; }};
}

}  // namespace icekeel::console

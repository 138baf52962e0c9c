#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>

#include "console/content/topic.h"
#include "console/model/background.h"

namespace icekeel::console {

/// The state of one list or text: what is loaded, what is under way, the filter and the cursor.
class Pane {
 public:
  /// The state of the pane's current load.
  enum class Status : std::uint8_t { due, loading, ready, failed };

  explicit Pane(Topic topic) : topic_(std::move(topic)), next_(topic_.fetch) {}
  ~Pane() { abandon(); }
  Pane(const Pane&) = delete;
  Pane& operator=(const Pane&) = delete;

  /// Call this for a visible pane. It starts the load that is due, and the badges of the visible rows.
  void poll(const Background& background);
  /// Loads the next page, or retries the one that failed.
  void load_more();
  /// Reloads the same number of items from the start. The old rows show until the new ones arrive.
  void refresh();
  void refresh_selected_badge() { badges_done_.erase(selected_key()); }
  /// Drops the replies in flight. The next `poll` requests them again.
  void abandon();
  /// Drops the replies in flight, and does not request them again.
  void cancel();

  /// Sets the space available for rows.
  void fit(std::size_t width, std::size_t height);
  void move(std::int64_t rows);
  void page(int pages) { move(pages * static_cast<std::int64_t>(height_)); }
  void select(std::size_t row) { move(static_cast<std::int64_t>(row) - static_cast<std::int64_t>(cursor_)); }
  void pan(int halves);
  void set_filter(std::string filter);
  /// Moves the state filter to the next state that some item has, and after the last one back to all states.
  void cycle_state();

  const Topic& topic() const { return topic_; }
  Status status() const { return status_; }
  const std::optional<Error>& error() const { return error_; }
  bool has_more() const { return status_ == Status::ready && next_ != nullptr; }
  bool can_retry() const { return status_ == Status::failed && !(topic_.runs_once && items_.empty()); }
  bool can_pan() const { return content_width() > width_; }
  bool is_prose() const { return prose_ != nullptr; }
  const std::string& filter() const { return filter_; }
  std::span<const terminal::GridColumn> columns() const { return columns_; }

  /// Rows are the items, or the lines of the text, that pass the filters.
  std::size_t rows() const { return shown_.size(); }
  const ListItem& item(std::size_t row) const { return items_[shown_[row]]; }
  const terminal::Line& line(std::size_t row) const { return lines_[shown_[row]]; }
  std::size_t cursor() const { return cursor_; }
  std::size_t top() const { return top_; }
  /// In columns of the terminal.
  std::size_t left() const { return left_; }
  std::size_t content_width() const;
  const ListItem* selected() const { return is_prose() || shown_.empty() ? nullptr : &item(cursor_); }
  /// "100 items · more available".
  std::string footer() const;

 private:
  void start_load(const Background& background);
  void start_badge(const ListItem& item, const Background& background);
  void take(Chunk chunk);
  void lay_out_prose();
  /// Applies the filters, and keeps the cursor on the item of that key if it still shows.
  void apply_filters(const std::string& key);
  std::string selected_key() const { return selected() != nullptr ? selected()->key : ""; }

  Topic topic_;
  Status status_ = Status::due;
  Fetch next_;
  std::optional<Error> error_;
  std::string progress_;
  std::string remark_;
  /// Once a stop is requested, no reply touches this pane, which may have been destroyed.
  std::stop_source replies_;

  /// A refresh is under way, which replaces the rows and goes on until it has `wanted_items_`.
  bool is_stale_ = false;
  std::size_t wanted_items_ = 0;
  std::string wanted_key_;

  std::vector<terminal::GridColumn> columns_;
  std::vector<ListItem> items_;
  std::function<void(terminal::Page&)> prose_;
  std::vector<terminal::Line> lines_;
  /// These two hold item keys.
  std::set<std::string> badges_under_way_;
  std::set<std::string> badges_done_;

  std::string filter_;
  std::string state_;
  std::vector<std::size_t> shown_;
  std::size_t cursor_ = 0;
  std::size_t top_ = 0;
  std::size_t left_ = 0;
  std::size_t width_ = 80;
  std::size_t height_ = 20;
};

}  // namespace icekeel::console

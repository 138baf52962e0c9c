#include "console/model/pane.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "base/units.h"

namespace icekeel::console {
namespace {

/// Each may read all of a table's manifests.
constexpr std::size_t badges_at_once = 2;
constexpr std::size_t column_gap = 2;

bool has_text(std::span<const terminal::Span> spans, const std::string& wanted) {
  return wanted.empty() || std::ranges::any_of(spans, [&](const terminal::Span& span) {
           return lowercase(span.text()).contains(wanted);
         });
}

}  // namespace

void Pane::poll(const Background& background) {
  if (background.is_crowded()) return;
  if (status_ == Status::due) start_load(background);
  if (!topic_.badge || is_stale_ || is_prose()) return;
  const auto ask_about = [&](const ListItem& own, std::size_t most) {
    if (badges_under_way_.size() < most && !badges_done_.contains(own.key) &&
        badges_under_way_.insert(own.key).second)
      start_badge(own, background);
  };
  for (std::size_t row = top_; row < std::min(top_ + height_, rows()); ++row)
    ask_about(item(row), badges_at_once);
  // The selected item's badge does not wait behind others that have stalled.
  if (selected() != nullptr) ask_about(*selected(), 3 * badges_at_once);
}

void Pane::start_load(const Background& background) {
  status_ = Status::loading;
  error_.reset();
  progress_.clear();
  const std::stop_token stop = replies_.get_token();
  const auto unless_dropped = [stop](Background::Action action) -> Background::Action {
    return [stop, action = std::move(action)] {
      if (!stop.stop_requested()) action();
    };
  };
  const auto tell = [=, this](const std::string& progress) {
    background.post(unless_dropped([=, this] { progress_ = progress; }));
  };
  background.run([=, this, fetch = next_] {
    try {
      return unless_dropped(
          [this, chunk = std::make_shared<Chunk>(fetch({stop, tell}))] { take(std::move(*chunk)); });
    } catch (const std::exception&) {
      return unless_dropped([this, error = current_error()] {
        status_ = Status::failed;
        error_ = error;
      });
    }
  });
}

void Pane::start_badge(const ListItem& item, const Background& background) {
  background.run(
      [this, stop = replies_.get_token(), badge = topic_.badge, key = item.key, record = item.record] {
        terminal::Span text;
        try {
          text = badge(record, {stop});
        } catch (const std::exception&) {
          text = {current_error().kind() == ErrorKind::denied ? "denied" : "error", terminal::Tone::high};
        }
        return [=, this] {
          if (stop.stop_requested()) return;
          badges_under_way_.erase(key);
          badges_done_.insert(key);
          for (ListItem& own : items_) {
            if (own.key == key) own.cells.back() = text;
          }
          columns_.back().width = std::max(columns_.back().width, text.width());
          if (!filter_.empty()) apply_filters(selected_key());
        };
      });
}

void Pane::take(Chunk chunk) {
  if (wanted_key_.empty()) wanted_key_ = selected_key();
  if (std::exchange(is_stale_, false) || chunk.starts_over) items_.clear();
  if (items_.empty()) columns_ = std::move(chunk.columns);
  for (ListItem& item : chunk.items) {
    if (topic_.badge) item.cells.back() = {"…", terminal::Tone::faint};
    terminal::fit_columns(columns_, {&item.cells, 1});
    items_.push_back(std::move(item));
  }
  prose_ = std::move(chunk.prose);
  next_ = std::move(chunk.next);
  remark_ = std::move(chunk.remark);
  status_ = next_ && (prose_ || items_.size() < wanted_items_) ? Status::due : Status::ready;
  lay_out_prose();
  apply_filters(wanted_key_);
  if (status_ == Status::due) return;
  wanted_key_.clear();
  wanted_items_ = 0;
}

void Pane::load_more() {
  if (has_more() || can_retry()) status_ = Status::due;
}

void Pane::refresh() {
  abandon();
  status_ = Status::due;
  next_ = topic_.fetch;
  error_.reset();
  is_stale_ = true;
  wanted_items_ = std::max(wanted_items_, items_.size());
  badges_done_.clear();
}

void Pane::abandon() {
  replies_.request_stop();
  replies_ = {};
  badges_under_way_.clear();
  if (status_ == Status::loading) status_ = Status::due;
}

void Pane::cancel() {
  abandon();
  if (status_ != Status::due) return;
  status_ = Status::failed;
  error_ = Error(ErrorKind::io, "cancelled");
}

void Pane::lay_out_prose() {
  lines_.clear();
  if (!prose_) return;
  terminal::Page page({.width = width_});
  prose_(page);
  lines_ = page.take_lines();
  const auto is_blank = [](const terminal::Line& line) {
    return std::ranges::all_of(line, &std::string::empty, &terminal::Span::text);
  };
  lines_.erase(lines_.begin(), std::ranges::find_if_not(lines_, is_blank));
}

void Pane::apply_filters(const std::string& key) {
  const std::string wanted = lowercase(filter_);
  shown_.clear();
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (has_text(lines_[i], wanted)) shown_.push_back(i);
  }
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const ListItem& item = items_[i];
    if (!has_text(item.cells, wanted) || (!state_.empty() && !std::ranges::contains(item.states, state_)))
      continue;
    if (!key.empty() && item.key == key) cursor_ = shown_.size();
    shown_.push_back(i);
  }
  move(0);
}

void Pane::fit(std::size_t width, std::size_t height) {
  height_ = std::max<std::size_t>(height, 1);
  if (std::exchange(width_, width) != width && is_prose()) {
    lay_out_prose();
    apply_filters("");
  }
  move(0);
  pan(0);
}

void Pane::move(std::int64_t rows) {
  if (rows != 0) wanted_key_.clear();
  const std::size_t last_top = shown_.size() - std::min(shown_.size(), height_);
  // A text has no cursor: it scrolls.
  const std::size_t last = is_prose() || shown_.empty() ? last_top : shown_.size() - 1;
  cursor_ =
      std::clamp<std::int64_t>(static_cast<std::int64_t>(cursor_) + rows, 0, static_cast<std::int64_t>(last));
  top_ = is_prose() ? cursor_
                    : std::clamp(std::min(top_, last_top), cursor_ - std::min(cursor_, height_ - 1), cursor_);
}

void Pane::pan(int halves) {
  const auto most = static_cast<std::int64_t>(content_width() - std::min(content_width(), width_));
  left_ = std::clamp<std::int64_t>(
      static_cast<std::int64_t>(left_) + (halves * static_cast<std::int64_t>(width_ / 2)), 0, most);
}

std::size_t Pane::content_width() const {
  std::size_t width = 0;
  for (const terminal::GridColumn& column : columns_) width += column.width + (width == 0 ? 0 : column_gap);
  for (const terminal::Line& line : lines_)
    width = std::max(width, std::ranges::fold_left(line | std::views::transform(&terminal::Span::width), 0UZ,
                                                   std::plus()));
  return width;
}

void Pane::set_filter(std::string filter) {
  const std::string key = selected_key();
  filter_ = std::move(filter);
  cursor_ = 0;
  apply_filters(key);
}

void Pane::cycle_state() {
  std::set<std::string> states;
  for (const ListItem& item : items_) states.insert_range(item.states);
  const auto next = states.upper_bound(state_);
  state_ = next == states.end() ? "" : *next;
  set_filter(filter_);
}

std::string Pane::footer() const {
  std::vector<std::string> parts;
  const bool is_filtered = !filter_.empty() || !state_.empty();
  if (!is_prose() && (status_ == Status::ready || !items_.empty())) {
    parts.push_back((is_filtered ? format_count(std::ssize(shown_)) + " of " : "") +
                    counted(std::ssize(items_), topic_.noun));
  } else if (rows() > height_) {
    parts.push_back(fmt::format("lines {}-{} of {}", top_ + 1, top_ + height_, rows()));
  }
  if (!state_.empty()) parts.push_back(state_);
  if (!filter_.empty()) parts.push_back("/" + filter_);
  if (has_more()) parts.emplace_back("more available");
  if (status_ == Status::due || status_ == Status::loading) {
    parts.push_back(status_ == Status::due || progress_.empty() ? "loading…" : progress_);
  } else if (status_ == Status::failed) {
    parts.emplace_back(can_retry() ? "r tries again" : "Ctrl-R runs it again");
  } else if (!remark_.empty()) {
    parts.push_back(remark_);
  }
  return join(parts, " · ");
}

}  // namespace icekeel::console

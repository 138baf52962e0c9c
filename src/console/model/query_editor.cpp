#include "console/model/query_editor.h"

#include "base/text.h"
#include "console/content/row_topics.h"
#include "query/duckdb/database.h"

namespace icekeel::console {

std::string quoted_table(const catalog::TableId& id) {
  std::string text;
  for (const std::string& level : id.ns) text += query::quote_name(level) + ".";
  return text + query::quote_name(id.name);
}

std::string sample_query(const catalog::TableId& id, const std::string& snapshot_id) {
  return fmt::format("SELECT * FROM {}{}{} LIMIT 5", quoted_table(id),
                     snapshot_id.empty() ? "" : " FOR VERSION AS OF ", snapshot_id);
}

bool QueryEditor::press(Key key) {
  if (key == "Ctrl-R") {
    run();
  } else if (key == "Ctrl-T") {
    is_on_athena_ = has_athena() && !is_on_athena_;
    if (focus_ == Focus::workgroup) focus_ = Focus::query;
  } else if (key == "Tab" || key == "BackTab") {
    move_focus();
  } else if (key == "Esc") {
    return cancel();
  } else if (focus_ == Focus::result) {
    return false;
  } else if (key == "Enter" && focus_ == Focus::query) {
    query_.insert("\n");
  } else {
    (focus_ == Focus::query ? query_ : workgroup_).press(key);
  }
  return true;
}

void QueryEditor::paste(std::string_view text) {
  if (focus_ == Focus::result) focus_ = Focus::query;
  (focus_ == Focus::query ? query_ : workgroup_).insert(text);
}

void QueryEditor::move_focus() {
  if (focus_ == Focus::query && is_on_athena_) {
    focus_ = Focus::workgroup;
  } else {
    focus_ = focus_ != Focus::result && result_ ? Focus::result : Focus::query;
  }
}

void QueryEditor::run() {
  const std::string query(trim(query_.text()));
  const AthenaSettings athena{std::string(trim(workgroup_.text())), output_location_};
  Topic topic = is_on_athena_ ? athena_topic(source_, athena, query) : local_query_topic(source_, query);
  topic.title = is_on_athena_ ? "Result from Athena" : "Result from this machine";
  topic.runs_once = true;
  result_ = std::make_unique<TabStack>(tab_group_of(topic));
  focus_ = Focus::result;
}

bool QueryEditor::cancel() {
  if (!result_) return false;
  Pane& pane = result_->pane();
  if (pane.status() != Pane::Status::due && pane.status() != Pane::Status::loading) return false;
  pane.cancel();
  return true;
}

}  // namespace icekeel::console

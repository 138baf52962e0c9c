#pragma once

#include <cstdint>
#include <memory>

#include "console/content/athena_topic.h"
#include "console/model/tab_stack.h"
#include "console/model/text_field.h"

namespace icekeel::console {

/// `"db"."table"`, which our own SQL and Athena's both take.
std::string quoted_table(const catalog::TableId& id);
/// `snapshot_id` may be empty.
std::string sample_query(const catalog::TableId& id, const std::string& snapshot_id);

/// A query that is being written, and the result of its last run.
class QueryEditor {
 public:
  /// The part of the editor that has the keyboard focus.
  enum class Focus : std::uint8_t { query, workgroup, result };

  QueryEditor(SourcePtr source, std::string query, const AthenaSettings& athena)
      : source_(std::move(source)),
        query_(std::move(query)),
        workgroup_(athena.workgroup),
        output_location_(athena.output_location) {}

  /// Returns false for a key that is for the result, or that closes the editor. Only Ctrl-R runs the query.
  bool press(Key key);
  void paste(std::string_view text);
  /// Stops a run that is under way. False if none was.
  bool cancel();

  const TextField& query() const { return query_; }
  const TextField& workgroup() const { return workgroup_; }
  bool has_athena() const { return source_->athena != nullptr; }
  bool is_on_athena() const { return is_on_athena_; }
  Focus focus() const { return focus_; }
  void set_focus(Focus focus) { focus_ = focus; }
  /// Null until the query has been run.
  TabStack* result() const { return result_.get(); }

 private:
  void run();
  void move_focus();

  SourcePtr source_;
  TextField query_;
  TextField workgroup_;
  std::string output_location_;
  bool is_on_athena_ = false;
  Focus focus_ = Focus::query;
  std::unique_ptr<TabStack> result_;
};

}  // namespace icekeel::console

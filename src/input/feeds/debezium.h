#pragma once

// Debezium's change events in JSON: with or without their schemas, as envelopes or flattened.

#include "input/feeds/change.h"
#include "input/feeds/debezium_values.h"
#include "input/names.h"

namespace icekeel::input {

/// One decoded Debezium change event.
struct DebeziumEvent {
  /// The row, which is valid until the next event is read.
  const Cell* row = nullptr;
  /// The row before the update, if the update changed its key. It has the same lifetime as `row`.
  const Cell* replaced_row = nullptr;
  ChangeKind kind = ChangeKind::update;
  std::string position;
  /// The source table. Empty if the event does not name it.
  std::string table;
};

/// A reader of the Debezium events of one file, in order. The constructor's arguments must outlive it.
class DebeziumReader {
 public:
  /// `known` are the table's columns.
  DebeziumReader(const std::vector<Field>& known, const InputOptions& options)
      : known_(known), options_(options), values_(options) {}

  /// Nothing for a tombstone, a message, or an event of a table that is not wanted.
  std::optional<DebeziumEvent> read(const Cell& record);

 private:
  const Cell* normalized_row(const Cell& row, const Cell* schema, bool is_flattened);
  bool changes_key(const Cell* before, const Cell& after) const;
  void check_form(bool is_flattened);

  const std::vector<Field>& known_;
  const InputOptions& options_;
  DebeziumValues values_;
  std::vector<Cell> cells_;
  std::vector<Cell> replaced_cells_;
  KeyIndexCache places_;
  std::optional<bool> is_flattened_;
  /// The last event was flattened, and its form has no way to mark a delete.
  bool hides_deletes_ = false;
};

/// Throws if the events are of two tables, and the user has not said that both are wanted. `seen` is the
/// table so far, or empty.
void check_same_table(std::string& seen, std::string_view table, const InputOptions& options);

}  // namespace icekeel::input

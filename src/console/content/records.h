#pragma once

// Turns JSON records into list items.

#include <cstdint>
#include <string_view>

#include "console/content/topic.h"

namespace icekeel::console {

/// How a JSON value is formatted in a cell.
enum class Show : std::uint8_t {
  text,
  /// A value from a table's row, where a dash could be real data and so cannot stand for null.
  datum,
  count,
  bytes,
  /// ISO 8601, or AWS's seconds since 1970.
  instant,
  seconds,
  /// The end of a path.
  file_name,
  /// The `content` code of a manifest entry.
  content,
  entry_status,
  /// The state of a job run or a crawler.
  state,
};

/// A list column, and the record field that it shows.
struct ShownColumn {
  std::string title;
  /// A JSON pointer into the record.
  std::string path;
  Show show = Show::text;
};

/// How records become items.
struct Shape {
  std::vector<ShownColumn> columns;
  /// Pointers to the item's key and snapshot; either may be empty.
  std::string key_path;
  std::string snapshot_path;
};

terminal::Span show_value(const Json& value, Show show);

Chunk chunk_of(const Shape& shape, std::vector<Json> records);
/// The first page of records that are already in memory, with a `Fetch` for the rest. `remark` is for the
/// last page.
Chunk first_page_of(Shape shape, std::vector<Json> records, std::string remark = {});

/// A line for each field of a record, nested ones under dotted names. Secrets are hidden.
Chunk fields_of_record(const Json& record);
Topic record_topic(std::string title, Json record);
Topic notice_topic(std::string title, std::string notice);

}  // namespace icekeel::console

#pragma once

// Inputs from text in memory.

#include "edit/definition.h"
#include "format/table_change.h"
#include "input/feed.h"
#include "rows/scratch_file.h"

namespace icekeel {

inline input::InputSource source_of(std::string_view text) {
  const auto file = std::make_shared<rows::ScratchFile>();
  file->append(text);
  return {.name = "text", .location = "-", .size_bytes = file->size(), .spooled = file};
}

inline std::vector<Field> numbered(std::vector<Field> fields) {
  int last_id = 0;
  edit::assign_field_ids(fields, last_id);
  return fields;
}

}  // namespace icekeel

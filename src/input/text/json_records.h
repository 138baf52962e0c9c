#pragma once

// Finding the rows of a JSON file without parsing them: objects one after another, or in an array.

#include <optional>
#include <string>
#include <vector>

#include "format/types.h"
#include "input/options.h"

namespace icekeel {

struct RecordSpan {
  std::size_t offset = 0;
  std::size_t length = 0;
  std::int64_t line = 0;
};

/// An array of rows that is a member of the file's one object, as in {"data": [...]}.
struct JsonWrapper {
  std::string key;
  /// Of its opening bracket.
  std::size_t offset = 0;
};

/// From the start of a file. An object that could as well be a row is taken for one, which loses nothing.
std::optional<JsonWrapper> find_json_wrapper(std::string_view start, const InputOptions& options,
                                             const std::vector<Field>& known);

class JsonSplitter {
 public:
  /// If `is_wrapped`, the text starts at the wrapper's bracket.
  /// With `takes_nulls`, a bare null is a record too.
  explicit JsonSplitter(bool is_wrapped, bool takes_nulls = false)
      : is_wrapped_(is_wrapped), takes_nulls_(takes_nulls) {}

  /// Adds the whole records at the start of `text`, and returns how much it has taken. With `is_last` it
  /// takes all, or throws.
  std::size_t split(std::string_view text, std::int64_t line, bool is_last, std::vector<RecordSpan>& records);

 private:
  bool is_wrapped_;
  bool takes_nulls_;
  bool is_in_array_ = false;
  bool is_past_rows_ = false;
};

}  // namespace icekeel

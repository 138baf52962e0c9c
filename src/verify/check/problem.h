#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::verify {

enum class ProblemKind : std::uint8_t {
  // Reading the snapshot fails, or gives wrong rows.
  broken_metadata,
  broken_ref,
  broken_manifest_list,
  broken_manifest,
  missing_file,
  truncated_file,
  unreadable_file,
  duplicate_file,
  duplicate_vector,
  wrong_size,
  wrong_statistics,
  // The rows are not in doubt.
  wrong_split_offsets,
  wrong_manifest_counts,
  wrong_summary,
  missing_statistics_file,
};

/// "missing-file".
std::string_view to_string(ProblemKind kind);
inline bool harms_reads(ProblemKind kind) {
  return kind < ProblemKind::wrong_split_offsets;
}

/// The snapshot nearest to the present that has a problem.
enum class ProblemScope : std::uint8_t {
  /// The head of `main`, or the table itself.
  current,
  /// Another ref's, or one that time travel reaches.
  history,
  /// One that a rollback or a repair has left behind. It does not fail a check.
  past,
};
std::string_view to_string(ProblemScope scope);

struct Problem {
  ProblemKind kind = ProblemKind::missing_file;
  std::string file;
  std::string message;
  /// The file holds deletes, so its `rows` are ones that would come back.
  bool is_deletes = false;
  std::optional<std::int64_t> rows;
  /// Of a deletion vector, which shares its file.
  std::optional<std::int64_t> offset;
  ProblemScope scope = ProblemScope::current;
};

}  // namespace icekeel::verify

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::verify {

/// The kinds of damage that `check` finds.
enum class ProblemKind : std::uint8_t {
  // With these, reading the snapshot fails, or gives wrong rows.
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
  // With these, the rows still read correctly.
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

/// How recent the newest snapshot with a problem is.
enum class ProblemScope : std::uint8_t {
  /// The head of `main`, or the table itself.
  current,
  /// A snapshot of another ref, or one that time travel reaches.
  history,
  /// A snapshot that a rollback or a repair has left behind. It does not fail a check.
  past,
};
std::string_view to_string(ProblemScope scope);

/// One piece of damage that `check` found.
struct Problem {
  ProblemKind kind = ProblemKind::missing_file;
  std::string file;
  std::string message;
  /// The file is a delete file, so `rows` counts deleted rows that would reappear.
  bool is_deletes = false;
  std::optional<std::int64_t> rows;
  /// The offset of a deletion vector in its Puffin file.
  std::optional<std::int64_t> offset;
  ProblemScope scope = ProblemScope::current;
};

}  // namespace icekeel::verify

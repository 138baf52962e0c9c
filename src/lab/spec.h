#pragma once

// A lab spec as values. docs/reference/lab.md describes its JSON.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/units.h"
#include "edit/create.h"
#include "lab/generator.h"

namespace icekeel::lab {

constexpr std::int64_t max_spec_bytes = 4 * mib;

/// How many rows a step writes, and in how many commits and files.
struct RowBatches {
  std::int64_t commits = 1;
  /// The rows of each commit.
  std::int64_t rows = 0;
  /// Each simulated writer writes a share of a commit's rows, so this is the number of files per partition.
  /// Absent means one writer per thread.
  std::optional<std::int64_t> writers = 1;
  /// Multiplies `writers`.
  std::int64_t writer_groups = 1;
  /// Commits are backdated this far apart, the last being now.
  std::int64_t interval_ms = 0;
  /// The name of the Spark stream that the commits claim to be from. May be empty.
  std::string stream;

  std::int64_t age_ms(std::int64_t commit) const { return (commits - 1 - commit) * interval_ms; }
};

/// A `create_table` operation: a table definition, and the rows to fill it with.
struct CreateStep {
  edit::TableDefinition definition;
  /// One for each column.
  std::vector<Generator> generators;
  RowBatches filling;
};

/// An `ingest` operation, which appends generated rows.
struct IngestStep {
  RowBatches filling;
};

/// A DELETE, or with `assignments` an UPDATE.
struct RowStatement {
  std::optional<std::string> assignments;
  std::string where;
};

/// A `crud` operation: DELETE and UPDATE statements to run in order.
struct CrudStep {
  std::vector<RowStatement> statements;
};

/// A `merge` operation, which upserts generated rows.
struct MergeStep {
  std::vector<std::string> key;
  std::int64_t source_rows = 0;
  double key_overlap = 0.5;
  bool has_equality_deletes = false;
};

/// The kinds of damage that a lab spec can do to a table.
enum class DamageKind : std::uint8_t { orphans, missing_file, truncated_file, dangling_delete };

/// A `damage` operation.
struct DamageStep {
  DamageKind kind = DamageKind::orphans;
  std::int64_t count = 1;
};

/// One operation of a lab spec, and its table.
struct LabStep {
  /// As the spec spells it: "create_table".
  std::string op;
  /// "operation 3 (crud)", for errors.
  std::string label;
  catalog::TableId table;
  std::variant<CreateStep, IngestStep, CrudStep, MergeStep, DamageStep> work;
};

/// A parsed lab spec.
struct LabSpec {
  std::uint64_t seed = 0;
  /// The time that the generators use as the present, instead of the clock.
  std::optional<std::int64_t> now_ms;
  std::vector<LabStep> steps;
};

/// The command-line options that affect how a spec is parsed.
struct SpecOptions {
  /// The namespace of a table that is named without one.
  std::string default_namespace = "lab";
  /// Multiplies every number of rows.
  double scale = 1;
};

/// Finds every mistake that can be found without a catalog. Throws a usage error that names the operation and
/// the key.
LabSpec parse_lab_spec(std::string_view json, const SpecOptions& options);

/// The spec that `demo` runs.
std::string_view demo_spec();

}  // namespace icekeel::lab

#include "cli/other_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace icekeel::cli {
namespace {

struct OtherName {
  /// Separated by spaces, with `_` for `-`.
  std::string_view words;
  std::string_view pointer;
};

constexpr auto other_names = std::to_array<OtherName>({
    {"vacuum clean cleanup gc",
     "`icekeel expire TABLE` removes old snapshots, and `icekeel orphans TABLE` unused files. `icekeel fix "
     "TABLE` does both."},
    {"optimize optimise rewrite rewrite_data_files binpack",
     "`icekeel compact TABLE` rewrites data files. `icekeel fix TABLE` also does the other maintenance."},
    {"zorder sort cluster",
     "`icekeel compact TABLE --strategy sort`, or `--strategy zorder`, orders a table's rows."},
    {"maintain maintenance repair", "`icekeel fix TABLE` does all the maintenance that a table needs."},
    {"expire_snapshots", "That is `icekeel expire TABLE`."},
    {"remove_orphan_files delete_orphan_files", "That is `icekeel orphans TABLE`."},
    {"rewrite_manifests optimize_manifests", "That is `icekeel compact-manifests TABLE`."},
    {"rewrite_position_delete_files", "That is `icekeel compact-deletes TABLE`."},
    {"history log snapshots",
     "`icekeel inspect TABLE snapshots` lists a table's commits, and `icekeel receipts` past repairs."},
    {"undo restore rollback_to_snapshot rollback_to_timestamp",
     "`icekeel rollback TABLE --to REF` undoes commits, and `icekeel quarantine restore TABLE` brings back "
     "files."},
    {"describe show files partitions",
     "`icekeel inspect TABLE` shows a table's metadata, and `icekeel doctor TABLE` its health."},
    {"insert append import copy add_files",
     "`icekeel load TABLE FILE` adds rows; with --in-place, it adds Parquet files without copying them."},
    {"snapshot migrate", "`icekeel adopt HIVE_TABLE TABLE` makes an Iceberg table of a Hive table's files."},
    {"compute_table_stats compute_partition_stats analyse stats statistics",
     "That is `icekeel analyze TABLE`."},
    {"create_changelog_view changelog cdc table_changes", "That is `icekeel changes TABLE`."},
    {"ttl retention",
     "`icekeel expire-rows TABLE` drops old rows, and `icekeel expire TABLE` old snapshots."},
    {"upsert", "That is `icekeel merge TABLE FILE`."},
    {"select query head export",
     "`icekeel sql QUERY` runs SQL, and `icekeel scan TABLE` prints or exports rows."},
    {"list tables", "That is `icekeel ls`."},
    {"tag branch", "`icekeel ref` lists and changes tags and branches."},
    {"fsck verify validate", "That is `icekeel check TABLE`."},
});

}  // namespace

std::optional<std::string> command_for_other_name(std::string_view word) {
  const std::string wanted = replace_all(lowercase(word), "-", "_");
  for (const auto& [words, pointer] : other_names) {
    if (std::ranges::contains(split(words, ' '), wanted)) return std::string(pointer);
  }
  return std::nullopt;
}

}  // namespace icekeel::cli

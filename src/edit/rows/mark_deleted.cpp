#include "edit/rows/mark_deleted.h"

#include <map>
#include <ranges>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "format/table_properties.h"
#include "rows/write/delete_writers.h"

namespace icekeel::edit {
namespace {

std::vector<table::PlacedFile> write_vectors(const Targets& targets, table::NewFiles& files) {
  std::vector<rows::DeletedRows> vectors;
  const auto expected = targets.reader().deletes.expect(
      std::vector(std::from_range, targets.files() | std::views::transform(&FileTarget::task)));
  targets.resources().workers.map_in_order(
      targets.files().size(),
      [&](std::size_t i) { return targets.reader().deletes.positions_for(targets.files()[i].task); },
      [&](std::size_t i, Positions deleted) {
        const FileTarget& target = targets.files()[i];
        const table::PlacedFile& data = target.task.data;
        deleted.add_all(target.rows);
        vectors.push_back({data.file.path, data.spec_id, data.file.partition, std::move(deleted)});
      });
  return rows::write_deletion_vectors(targets.table(), files, vectors);
}

std::vector<table::PlacedFile> write_position_files(const Targets& targets, table::NewFiles& files) {
  const table::Table& table = targets.table();
  const bool is_per_file = table_property::delete_granularity.is(table.metadata.properties, "file");
  using Scope = std::tuple<int, PartitionKey, std::string>;
  std::map<Scope, rows::PositionsByPath> by_scope;
  for (const FileTarget& target : targets.files()) {
    const table::PlacedFile& data = target.task.data;
    by_scope[{data.spec_id, data.file.partition, is_per_file ? data.file.path : ""}][data.file.path].add_all(
        target.rows);
  }
  std::vector<const std::pair<const Scope, rows::PositionsByPath>*> scopes;
  for (const auto& scope : by_scope) scopes.push_back(&scope);
  std::vector<table::PlacedFile> written;
  targets.resources().workers.map_in_order(
      scopes.size(),
      [&](std::size_t i) {
        const auto& [spec_id, partition, path] = scopes[i]->first;
        const PartitionSpec* spec = table.metadata.find_spec(spec_id);
        if (spec == nullptr)
          fail_invalid("some rows are under the partition spec {}, which the table has lost", spec_id);
        return rows::write_position_deletes(table, files, *spec, partition, scopes[i]->second);
      },
      [&](std::size_t, table::PlacedFile file) { written.push_back(std::move(file)); });
  return written;
}

}  // namespace

std::vector<table::PlacedFile> mark_deleted(const Targets& targets, table::NewFiles& files) {
  if (targets.files().empty()) return {};
  return targets.table().metadata.format_version > 2 ? write_vectors(targets, files)
                                                     : write_position_files(targets, files);
}

}  // namespace icekeel::edit

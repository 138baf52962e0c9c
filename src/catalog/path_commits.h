#pragma once

// Commits to path-based tables, in the layout of Java's Hadoop tables. The first writer to create vN+1 wins.

#include <memory>
#include <string>

#include "catalog/catalog.h"

namespace icekeel::catalog {

/// Writes `version-hint.text` for a version that has been committed. A failure is only a warning.
void write_hint(const Storage& storage, std::string_view folder, std::int64_t version);

/// For a run that finds its work already committed. The earlier run may have been killed before it updated
/// `version-hint.text`, which some readers trust. Does nothing unless the hint is older than that metadata
/// file.
void catch_up_hint(const Storage& storage, std::string_view metadata_location);

/// The `TableOperations` of the path-based table in one folder. It ignores the table id that it is given.
class PathTableOperations final : public TableOperations {
 public:
  /// The folder is found through `folder_store`; the files that the table names, through `storage`.
  PathTableOperations(std::string folder, std::shared_ptr<const io::Store> folder_store, Storage storage)
      : folder_(std::move(folder)), folder_store_(std::move(folder_store)), storage_(std::move(storage)) {}

  MetadataFile load_table(const TableId& id) const override;
  void check_can_commit(const std::string& metadata_location, const TableMetadata& metadata) const override;
  std::string probe_commit(const TableId& id) const override;
  CommitReply commit(const TableId& id, const TableChange& change) const override;

  /// Writes version 1. The table's location must be this folder.
  MetadataFile create(const NewTable& table) const;

 private:
  std::string real_location(std::string_view typed) const;
  void check_is_recorded_location(std::string_view metadata_folder, const TableMetadata& metadata) const;

  std::string folder_;
  std::shared_ptr<const io::Store> folder_store_;
  Storage storage_;
};

}  // namespace icekeel::catalog

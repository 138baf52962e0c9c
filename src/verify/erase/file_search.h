#pragma once

// Whether single files hold rows that were erased, or values taken from them.

#include <map>

#include "rows/scan.h"

namespace icekeel::verify {

struct ManifestFindings {
  /// Its live files that store the rows.
  std::vector<std::string> live_holders;
  /// An entry of a file that stores the rows, or is gone and may have, keeps bounds or a partition value.
  bool keeps_values = false;
};

/// Reads each data or delete file once. Its arguments must outlive it.
class FileSearch {
 public:
  FileSearch(const table::Table& table, const rows::Selection& selection, const Resources& resources);

  /// Of a manifest that some snapshot has. `note_live` gets the path of each live file.
  ManifestFindings search_manifest(const ManifestFile& manifest,
                                   const std::function<void(const std::string&)>& note_live);
  /// Of a file that no snapshot has, by its contents: data, deletes, a manifest or a manifest list.
  /// `original` is where the table had it. Throws for any other kind of file, and for one that cannot be
  /// read.
  bool search_loose_file(const io::SizedFile& file, const std::string& original) const;

  /// Of the files that snapshots have. Each counts as holding the rows.
  const std::vector<Error>& unreadable() const { return unreadable_; }

 private:
  struct Candidate {
    table::PlacedFile placed;
    bool is_live = false;
    bool keeps_values = false;
  };

  /// Nothing if its entry shows that it has none of the rows.
  std::optional<Candidate> candidate(const ManifestEntry& entry, const PartitionSpec& spec) const;
  bool stores_rows(const table::Table& table, const table::PlacedFile& placed) const;
  bool stored_rows(const table::PlacedFile& placed) const;
  bool loose_manifest_keeps_values(const std::string& location) const;
  bool loose_list_keeps_values(const std::string& location) const;

  const table::Table& table_;
  /// With a name mapping, so that a file without field ids is not read as nulls.
  table::Table mapped_;
  const rows::Selection& selection_;
  const Resources& resources_;
  std::map<std::string, bool> by_file_;
  std::vector<Error> unreadable_;
};

}  // namespace icekeel::verify

#pragma once

// Searches single files for erased rows, or for values derived from them.

#include <map>

#include "rows/scan.h"

namespace icekeel::verify {

/// What the search found in one manifest.
struct ManifestFindings {
  /// The manifest's live files that store the rows.
  std::vector<std::string> live_holders;
  /// The manifest keeps bounds or a partition value of a file that stores the rows, or that is gone and may
  /// have stored them.
  bool keeps_values = false;
};

/// Searches a table's files for rows that match a filter, reading each data or delete file once. Its
/// arguments must outlive it.
class FileSearch {
 public:
  FileSearch(const table::Table& table, const rows::Selection& selection, const Resources& resources);

  /// Searches a manifest that some snapshot references. `note_live` gets the path of each live file.
  ManifestFindings search_manifest(const ManifestFile& manifest,
                                   const std::function<void(const std::string&)>& note_live);
  /// Searches a file that no snapshot references, detecting its type from its contents: data, deletes, a
  /// manifest or a manifest list. `original` is where the table had it. Throws for any other kind of file,
  /// and for one that cannot be read.
  bool search_unreferenced_file(const io::SizedFile& file, const std::string& original) const;

  /// The errors for referenced files that could not be read. Each such file is assumed to hold the rows.
  const std::vector<Error>& unreadable() const { return unreadable_; }

 private:
  /// A manifest entry whose file may hold the rows.
  struct Candidate {
    table::PlacedFile placed;
    bool is_live = false;
    bool keeps_values = false;
  };

  /// Returns nothing if the entry's statistics or partition rule the rows out.
  std::optional<Candidate> candidate(const ManifestEntry& entry, const PartitionSpec& spec) const;
  bool stores_rows(const table::Table& table, const table::PlacedFile& placed) const;
  bool stored_rows(const table::PlacedFile& placed) const;
  bool unreferenced_manifest_keeps_values(const std::string& location) const;
  bool unreferenced_list_keeps_values(const std::string& location) const;

  const table::Table& table_;
  /// The table with a name mapping, so that a file without field ids is not read as nulls.
  table::Table mapped_;
  const rows::Selection& selection_;
  const Resources& resources_;
  std::map<std::string, bool> by_file_;
  std::vector<Error> unreadable_;
};

}  // namespace icekeel::verify

#pragma once

// Copies single files to a replica. Each copy is read back and compared with the intended contents.

#include "replica/paths.h"
#include "table/table.h"

namespace icekeel::replica {

/// Returns false if an interrupted run has already made the copy. Any other file at `to` is replaced.
bool copy_verified(const io::Store& from_store, const std::string& from, const io::Store& to_store,
                   const std::string& to);

void put_verified(const io::Store& store, const std::string& location, std::string_view bytes);

/// The changes to the manifest entries of a position delete file or Puffin file that is rewritten with the
/// replica's paths.
struct RewrittenDeletes {
  std::int64_t size_bytes = 0;
  /// The new entry of a position delete file. Absent for deletion vectors, whose offsets do not change.
  std::optional<ContentFile> parquet;
};

RewrittenDeletes rewrite_delete_file(const table::Table& source, const ContentFile& file,
                                     const ReplicaPaths& paths, const table::Table& replica);

}  // namespace icekeel::replica

#pragma once

// Putting one file in a replica. Each is read back, and compared with what was meant.

#include "replica/paths.h"
#include "table/table.h"

namespace icekeel::replica {

/// False if it was there already, from a run that was stopped. Anything else of its name is replaced.
bool copy_verified(const io::Store& from_store, const std::string& from, const io::Store& to_store,
                   const std::string& to);

void put_verified(const io::Store& store, const std::string& location, std::string_view bytes);

/// What changes in the entries of a file of position deletes, or of vectors, that is written again with new
/// paths.
struct RewrittenDeletes {
  std::int64_t size_bytes = 0;
  /// Unless it is of vectors, whose offsets stay as they were.
  std::optional<ContentFile> parquet;
};

RewrittenDeletes rewrite_delete_file(const table::Table& source, const ContentFile& file,
                                     const ReplicaPaths& paths, const table::Table& replica);

}  // namespace icekeel::replica

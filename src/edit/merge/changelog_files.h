// The files that `changes` adds to a folder form a chain: each name says which table it is from, and where
// its range starts and ends. A merge records the last link, and so notices a file that is missing, late or
// from another table.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "edit/load/destination.h"
#include "edit/merge/options.h"
#include "input/sources.h"

namespace icekeel::edit {

/// The name, without its ending, of the file that holds the changes after the snapshot `since_id` and up to
/// `until`. Zero is the start of the table. The names sort in the order of their ranges.
std::string changelog_file_name(const TableMetadata& table, std::int64_t since_id, const Snapshot& until,
                                bool is_net);

/// Throws unless the sources continue the chain that the destination has merged, and notes their last link in
/// `options`. Other files than those of `changelog_file_name` are not checked.
void follow_changelog_files(const Destination& destination, std::span<const input::InputSource> sources,
                            MergeOptions& options);

}  // namespace icekeel::edit

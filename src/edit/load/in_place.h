#pragma once

// Making existing Parquet files part of a table, without copying them.

#include "edit/load/destination.h"
#include "input/sources.h"

namespace icekeel::edit {

/// Reads each file as the table would, for its partition and exact statistics. Throws for one that any engine
/// could misread. If the files have no field ids, the destination gains a name mapping.
std::vector<table::PlacedFile> describe_in_place(Destination& destination,
                                                 const std::vector<input::InputSource>& sources,
                                                 std::span<const io::RemapRule> remaps,
                                                 const Resources& resources);

/// Throws if any of the files is already live on the branch.
void check_not_live(const Destination& destination, const std::vector<table::PlacedFile>& files,
                    const Resources& resources);

table::CommitResult commit_in_place(const Destination& destination, std::vector<table::PlacedFile> files,
                                    const Resources& resources);

}  // namespace icekeel::edit

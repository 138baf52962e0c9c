#pragma once

// Making existing files part of a table, without copying them.

#include "edit/load/destination.h"
#include "input/sources.h"

namespace icekeel::edit {

/// Reads each file as the table would, for its partition and exact statistics. Throws for one that any engine
/// could misread. If the files have no field ids, the destination gains a name mapping.
std::vector<table::PlacedFile> describe_in_place(Destination& destination,
                                                 const std::vector<input::InputSource>& sources,
                                                 std::span<const io::RemapRule> remaps,
                                                 const Resources& resources);

// The parts of `describe_in_place`, for a caller that matches columns by other rules.

/// Whether every reader takes values that are stored as one type for a column of the other.
bool reads_as(const Type& stored, const Type& type);
void ensure_name_mapping(Destination& destination);
/// Another table's orphan removal knows nothing of this table, and would delete a file in its folders.
void check_outside_other_tables(const table::Table& table, const std::vector<input::InputSource>& sources);
/// Throws for Parquet types and calendars that engines read differently.
void check_parquet_in_place(const input::InputSource& source, const std::vector<Field>& stored);
/// `stored` are the table's columns that the file has.
table::PlacedFile measure_in_place(const table::Table& table, const input::InputSource& source,
                                   std::string format, const std::vector<Field>& stored,
                                   std::span<const io::RemapRule> remaps);

/// Throws if any of the files is already live on the branch.
void check_not_live(const Destination& destination, const std::vector<table::PlacedFile>& files,
                    const Resources& resources);

table::CommitResult commit_in_place(const Destination& destination, std::vector<table::PlacedFile> files,
                                    const Resources& resources);

}  // namespace icekeel::edit

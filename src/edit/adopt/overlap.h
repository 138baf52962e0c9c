#pragma once

// The record of the files that a table has adopted, and the checks that keep a later run from repeating or
// losing rows.

#include <map>

#include "edit/load/bookmark.h"
#include "edit/load/destination.h"
#include "input/sources.h"

namespace icekeel::edit {

/// By location. In place of a hash of its contents, each file has its partition's values.
using AdoptedFiles = std::map<std::string, LoadedInput>;

/// Makes the destination's commit add to the bookmark, and returns the files that count on its branch. With
/// `starts_afresh`, the commit drops the earlier entries, and no file counts.
AdoptedFiles open_adopted_files(Destination& destination, bool starts_afresh);
/// Sets the files that the commit records. Call `open_adopted_files` first.
void record_adopted_files(Destination& destination, const std::vector<input::InputSource>& sources);

/// Whether any of the files is in the folder, which must be resolved.
bool has_any_in(const AdoptedFiles& adopted, std::string_view folder);

/// Throws unless every adopted file is among `listed`, with the same size, time and partition values.
/// Otherwise Hive may have rewritten its rows, under any name and in any partition.
void check_still_listed(const AdoptedFiles& adopted, const std::vector<input::InputSource>& listed);

/// Throws if rows that came by another way could be those of `added`: if the table has rows and has adopted
/// nothing, or if another writer's snapshot imported one of the files.
void check_no_overlap(const Destination& destination, const AdoptedFiles& adopted,
                      const std::vector<table::PlacedFile>& added, const Resources& resources);

/// Every data file and delete file at the head of the destination's branch.
std::vector<table::PlacedFile> live_files(const Destination& destination, const Resources& resources);

/// Commits `added` in place of `live`, which is from `live_files`. Any commit in between is a conflict.
table::CommitResult commit_replacement(const Destination& destination, std::vector<table::PlacedFile> live,
                                       std::vector<table::PlacedFile> added, const Resources& resources);

}  // namespace icekeel::edit

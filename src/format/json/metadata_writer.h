#pragma once

#include <string>
#include <string_view>

#include "format/table_change.h"

namespace icekeel::inline format {

/// The JSON of a table's first metadata file.
std::string write_first_metadata(const NewTable& table);

/// The JSON of the metadata file that follows `base_file`, whose parse is `base`. It edits that file's own
/// JSON, so keys that we do not know survive at every level. The metadata log names the base as
/// `logged_location`. Throws if an update does not fit the table; the requirements are the caller's to check.
std::string write_next_metadata(std::string_view base_file, const TableMetadata& base,
                                std::string_view logged_location, const TableChange& change);

/// How many earlier files the metadata log keeps, by `write.metadata.previous-versions-max`. At least one.
std::int64_t max_logged_versions(const Properties& properties);

/// By `write.metadata.compression-codec`.
bool wants_gzip_metadata(const Properties& properties);

}  // namespace icekeel::inline format

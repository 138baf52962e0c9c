#pragma once

#include <string>
#include <string_view>

#include "format/table_change.h"

namespace icekeel::inline format {

/// The JSON of a table's first metadata file.
std::string write_first_metadata(const NewTable& table);

/// Returns the JSON of the metadata file that follows `base_file`, which parses to `base`. It edits the base
/// file's own JSON, so unknown keys survive at every level. The metadata log records the base as
/// `logged_location`. Throws if an update does not fit the table. The caller must check the requirements.
std::string write_next_metadata(std::string_view base_file, const TableMetadata& base,
                                std::string_view logged_location, const TableChange& change);

/// How many earlier files the metadata log keeps, by `write.metadata.previous-versions-max`. At least one.
std::int64_t max_logged_versions(const Properties& properties);

/// Whether `write.metadata.compression-codec` asks for gzip.
bool wants_gzip_metadata(const Properties& properties);

}  // namespace icekeel::inline format

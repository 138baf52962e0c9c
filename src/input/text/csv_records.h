#pragma once

// From the fields of a delimited file to records with names and nulls.

#include "input/text/csv_layout.h"

namespace icekeel::input {

/// `text` is whole records, without the padding at the end of the file. Blank lines and copies of the header
/// are skipped. A line with as many empty fields as the header is a row of nulls.
void for_each_csv_record(std::string_view text, std::int64_t first_line, const CsvLayout& layout,
                         const InputOptions& options, const RecordVisitor& visit);

/// Applies --guards to a field. Throws if the field has a formula guard and the user has not passed --guards.
std::string_view without_guard(std::string_view field, const InputOptions& options);

}  // namespace icekeel::input

#pragma once

#include <memory>

#include "input/text/byte_stream.h"

namespace icekeel::input {

/// Whether a file that starts with these bytes is in Arrow's IPC format, as a stream or as a Feather file.
bool is_arrow(std::string_view start);

/// Returns a scratch Parquet file of the same rows, so that Arrow's types are taken as Parquet's are. Throws
/// for a stream without its end marker, since its producer may have failed before the last row.
std::shared_ptr<const io::InputFile> arrow_as_parquet(std::shared_ptr<const io::InputFile> file);

}  // namespace icekeel::input

#pragma once

// Private to this layer: reading and durable writing of this machine's files, by path.

#include <memory>
#include <string>
#include <string_view>

#include "io/store.h"

namespace icekeel::io {

std::unique_ptr<InputFile> open_local_file(const std::string& path);
std::unique_ptr<OutputFile> create_local_file(const std::string& path);

/// What to do when the destination file already exists.
enum class IfPresent : std::uint8_t { keep, replace };
/// Writes under a temporary name, then renames the file. Returns false if an existing file was kept.
bool put_local_file(const std::string& path, std::string_view bytes, IfPresent if_present);

/// A rename or, between two file systems, a durable copy and then a removal.
MoveOutcome move_local_file(const std::string& from, const std::string& to);
/// Does nothing if the folder does not exist.
void sync_local_folder(const std::string& folder);

}  // namespace icekeel::io

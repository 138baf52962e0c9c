#pragma once

#include <set>
#include <string>

namespace icekeel::io {

/// Creates a folder for files that will be moved out of `sources`. It denies access to anyone who cannot
/// enter one of those folders, or a folder above one. All paths must be absolute, with links resolved.
void make_folder_no_more_open(const std::string& path, const std::set<std::string>& sources);

}  // namespace icekeel::io

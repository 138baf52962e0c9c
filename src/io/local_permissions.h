#pragma once

#include <set>
#include <string>

namespace icekeel::io {

/// Makes a folder for files that are to be moved out of `sources`. Nobody who is kept out of one of those, or
/// out of a folder on the way to it, may enter. All paths are absolute, with links resolved.
void make_folder_no_more_open(const std::string& path, const std::set<std::string>& sources);

}  // namespace icekeel::io

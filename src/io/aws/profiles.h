#pragma once

#include <map>
#include <string>

#include "base/properties.h"

namespace icekeel::io {

/// Each profile of ~/.aws, or of the files that the environment names, with its region if it has one.
std::map<std::string, std::string> aws_profile_regions(const Properties& environment);

}  // namespace icekeel::io

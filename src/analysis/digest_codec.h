#pragma once

#include <string>
#include <string_view>

#include "analysis/digest.h"

namespace icekeel::analysis {

/// Part of every cache key. Raise it when a digest's layout or meaning changes; old entries then age out.
constexpr int digest_version = 1;

std::string encode(const ManifestDigest& digest);
std::string encode(const ListDigest& digest);

/// Returns false unless `bytes` hold an internally consistent digest, which is then safe to index into.
bool decode(std::string_view bytes, ManifestDigest& digest);
bool decode(std::string_view bytes, ListDigest& digest);

}  // namespace icekeel::analysis

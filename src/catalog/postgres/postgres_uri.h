#pragma once

#include <string_view>

#include "base/properties.h"

namespace icekeel::catalog {

/// Returns libpq's keywords for a SQLAlchemy, libpq or JDBC URI, and for Java's `jdbc.*` keys in
/// `properties`.
///
/// The URI is never passed to libpq, because libpq's errors quote a URI that it cannot parse, including the
/// password. The usage errors thrown here quote no part of the URI.
Properties postgres_keywords(std::string_view uri, const Properties& properties);

}  // namespace icekeel::catalog

#pragma once

#include <string_view>

#include "base/properties.h"

namespace icekeel::catalog {

/// libpq's keywords for a URI of SQLAlchemy, libpq or JDBC, and for Java's `jdbc.*` among `properties`.
///
/// libpq is never shown the URI, because its errors repeat one that it cannot read, password and all. The
/// usage errors from here repeat no part of it.
Properties postgres_keywords(std::string_view uri, const Properties& properties);

}  // namespace icekeel::catalog

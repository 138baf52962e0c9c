#pragma once

#include <memory>
#include <string>

#include "base/units.h"
#include "io/object/object_service.h"

namespace icekeel::io {

/// Up to this size, an object is fetched whole, in one request.
constexpr std::int64_t small_object_bytes = 8 * mib;

/// Makes the first request for an object, which fetches all of a small object, or the end of a large one,
/// where the footer is. In both cases the response gives the real size.
FetchedRange fetch_first(const ObjectService& service, std::string_view location,
                         std::int64_t expected_bytes);

std::unique_ptr<InputFile> open_object(std::shared_ptr<const ObjectService> service, std::string location,
                                       FetchedRange first);

}  // namespace icekeel::io

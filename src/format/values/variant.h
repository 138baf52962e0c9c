#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/fwd.h"

namespace icekeel::inline format {

/// Decodes Parquet's Variant encoding, version 1. Leaves are rendered as `to_json` renders values.
Json variant_to_json(std::string_view metadata, std::string_view value);

/// Decodes metadata that is followed directly by its value, which is how manifests store variant bounds.
Json variant_to_json(std::string_view metadata_and_value);

/// Returns the keys of a variant's metadata, by id. The views point into `metadata`.
std::vector<std::string_view> variant_keys(std::string_view metadata);

/// One field of a variant object: its key id and its encoded value.
struct VariantMember {
  std::uint32_t key_id = 0;
  std::string value;
};

/// The members of an encoded object, still encoded. Throws if it is some other value.
std::vector<VariantMember> variant_members(std::string_view object);

/// The basic type of an encoded variant value.
enum class VariantShape : std::uint8_t { primitive, object, array };
VariantShape variant_shape(std::string_view value);

/// Returns the elements of an encoded array, still encoded. The views point into `array`.
std::vector<std::string_view> variant_elements(std::string_view array);

}  // namespace icekeel::inline format

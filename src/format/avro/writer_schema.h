#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/values/value.h"

namespace icekeel::inline format::avro {

/// Returns the Avro schema of a record with these fields, exactly as Iceberg Java writes it, because some
/// engines look for Java's record names, such as "r102" for the struct with that id. Maps are arrays of
/// pairs.
std::string schema_json(std::string_view record_name, const std::vector<Field>& fields);

/// Encodes a value, not null, of a primitive type. Throws if the type cannot hold it.
void put_value(std::string& out, const Type& type, const Value& value);

}  // namespace icekeel::inline format::avro

#pragma once

#include <memory>
#include <vector>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// The one Arrow type in which we hold an Iceberg type. None is an extension type: a UUID is 16 fixed bytes,
/// a geometry or geography is binary, a variant is a struct of the binaries `metadata` and `value`, and
/// unknown is null. Decimals have 128 bits and offsets 32.
///
/// Every field but a map's key may hold nulls; writers check what is required.
std::shared_ptr<arrow::DataType> arrow_type(const Type& type);
std::shared_ptr<arrow::Schema> arrow_schema(const std::vector<Field>& fields);

/// The narrowest Iceberg type that holds every value of a primitive Arrow type. Throws if there is none.
Type primitive_type_of(const arrow::DataType& type);

}  // namespace icekeel::rows

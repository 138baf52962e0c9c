#pragma once

#include <memory>
#include <vector>

#include "base/json/fwd.h"
#include "format/values/types.h"
#include "rows/batch.h"

namespace arrow {
class ArrayBuilder;
}

namespace icekeel::query {

/// A builder of batches from JSON rows, whose values are in the form that `to_json` gives. A member that is
/// absent, or is not a value of its column's type, becomes null. A string column accepts any value as text.
class JsonBatches {
 public:
  explicit JsonBatches(std::vector<Field> columns);
  ~JsonBatches();
  JsonBatches(const JsonBatches&) = delete;
  JsonBatches& operator=(const JsonBatches&) = delete;

  void add(const Json& row);
  std::vector<rows::Batch> finish();

 private:
  void end_batch();

  std::vector<Field> columns_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::int64_t rows_ = 0;
  std::vector<rows::Batch> batches_;
};

}  // namespace icekeel::query

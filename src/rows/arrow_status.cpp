#include "rows/arrow_status.h"

#include <memory>
#include <string>

#include "base/error.h"

namespace icekeel::rows {
namespace {

struct OurError : arrow::StatusDetail {
  explicit OurError(Error thrown) : error(std::move(thrown)) {}
  const char* type_id() const override { return "icekeel"; }
  std::string ToString() const override { return error.next_step(); }

  Error error;
};

}  // namespace

void throw_status(const arrow::Status& status) {
  if (const auto* ours = dynamic_cast<const OurError*>(status.detail().get())) throw Error(ours->error);
  if (status.IsOutOfMemory()) throw Error(ErrorKind::io, "out of memory: " + status.message());
  // Arrow reports a damaged file as an I/O error. Real I/O errors come from our own stores, and carry an
  // `OurError` detail.
  throw Error(status.IsNotImplemented() ? ErrorKind::unsupported : ErrorKind::invalid, status.message());
}

arrow::Status current_status() {
  Error error = current_error();
  const std::string message = error.what();
  return {arrow::StatusCode::IOError, message, std::make_shared<OurError>(std::move(error))};
}

}  // namespace icekeel::rows

#pragma once

#include "base/error.h"

namespace icekeel::io {

/// A failure of `Store::put` or `put_if_absent` that came before the file could have been given its name.
class UnwrittenError : public Error {
 public:
  explicit UnwrittenError(const Error& cause) : Error(cause) {}
};

}  // namespace icekeel::io

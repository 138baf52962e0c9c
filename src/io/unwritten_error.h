#pragma once

#include "base/error.h"

namespace icekeel::io {

/// A failure of `Store::put` or `put_if_absent` after which the file is certain not to exist under its final
/// name.
class UnwrittenError : public Error {
 public:
  explicit UnwrittenError(const Error& cause) : Error(cause) {}
};

}  // namespace icekeel::io

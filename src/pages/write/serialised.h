#pragma once

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include <string>

namespace icekeel::pages {

/// The bytes that `write` gives to the Arrow stream that it is called with.
template <typename Write>
std::string serialised(Write write) {
  const auto stream = arrow::io::BufferOutputStream::Create().ValueOrDie();
  write(stream.get());
  return stream->Finish().ValueOrDie()->ToString();
}

}  // namespace icekeel::pages

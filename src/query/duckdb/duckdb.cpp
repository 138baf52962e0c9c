#include "query/duckdb/duckdb.h"

#include <dlfcn.h>

#include "base/error.h"

namespace icekeel::query::duckdb {
namespace {

[[noreturn]] void fail_to_load() {
  const char* const cause = ::dlerror();
  throw Error(ErrorKind::io,
              fmt::format("cannot load DuckDB, which this SQL needs: {}", cause != nullptr ? cause : ""),
              "Install icekeel again: libduckdb.so 1.5 belongs with its other libraries.");
}

void* library() {
  static void* const handle = [] {
    void* const opened = ::dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL);
    if (opened == nullptr) fail_to_load();
    return opened;
  }();
  return handle;
}

}  // namespace

Symbol::Symbol(const char* name) : address_(::dlsym(library(), fmt::format("duckdb_{}", name).c_str())) {
  if (address_ == nullptr) fail_to_load();
}

const Api& api() {
  static const Api functions;
  return functions;
}

void throw_if(ErrorData* error) {
  if (error == nullptr) return;
  const auto owned = own(error, api().destroy_error_data);
  throw Error(ErrorKind::unsupported, api().error_data_message(error));
}

}  // namespace icekeel::query::duckdb

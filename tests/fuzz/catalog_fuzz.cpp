// The input is a catalog's URI, or its reply. Whatever is read must be fit to send back.

#include <cstdlib>

#include "base/json/access.h"
#include "catalog/glue/glue_client.h"
#include "catalog/glue/glue_definition.h"
#include "catalog/hive/hive_definition.h"
#include "catalog/postgres/postgres_uri.h"
#include "fuzz/fuzz.h"

namespace icekeel {
namespace {

catalog::MetadataFile small_table() {
  const Field id{.id = 1, .name = "id", .type = {.kind = TypeKind::int64}};
  return {.location = "new", .metadata = {.schemas = {{.fields = {id}}}}};
}

void read_as_thrift(std::string_view input, const catalog::PointerSwap& change) {
  const catalog::ThriftValue result = catalog::decode_thrift_reply(input, "m").result;
  // A call and a reply differ only in their first 13 bytes.
  const std::string encoded = catalog::encode_thrift_call("m", result);
  if (!input.substr(13).starts_with(encoded.substr(13))) std::abort();
  catalog::hive_entry("db", result);
  catalog::encode_thrift_call("m", catalog::swapped_hive_table(result, change, {}));
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string from = "old";
  const catalog::MetadataFile file = small_table();
  const catalog::PointerSwap change{from, &file.metadata, file};
  try_reading([&] { read_as_thrift(input, change); });
  const Json table = parse_bounded_json(input);
  catalog::glue_entry("db", table);
  to_text(catalog::swapped_glue_table(table, change));
  // A password is remembered for good, so that it can be hidden; endless new ones would fill the memory.
  if (input.size() < 48) catalog::postgres_keywords(input, {});
}

}  // namespace icekeel

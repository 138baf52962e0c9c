// The input is an SQL condition.

#include "format/filter/parser.h"
#include "format/filter/pruning.h"
#include "fuzz/fuzz.h"

namespace icekeel {

void fuzz(std::string_view input) {
  static const Schema schema = [] {
    Schema made;
    for (const char* type :
         {"boolean", "int", "long", "float", "double", "decimal(38, 10)", "date", "time", "timestamp",
          "timestamptz_ns", "string", "uuid", "fixed[2]", "binary", "variant", "unknown"}) {
      const int id = static_cast<int>(made.fields.size());
      made.fields.push_back({id, std::string(1, static_cast<char>('a' + id)), parse_primitive_type(type)});
    }
    return made;
  }();
  try_reading([&] { implied_filter(input, schema, {"t", input.size() % 2 == 0}); });
  const Predicate filter = parse_filter(input, schema);

  // Each constant serves as a row, to take the filter through every transform that its column allows.
  for_each_test(filter, [&](const Predicate& test) {
    for (const char* name : {"identity", "truncate[3]", "bucket[4]", "hour", "year"}) {
      try_reading([&] {
        PartitionField field{1000, "p", parse_transform(name), {test.field_id}, {}, test.type};
        field.type = result_type(field.transform, test.type);
        field.source_dropped = false;
        PartitionKey key;
        append_to_key(
            key, apply_transform(field.transform, test.type, test.values.empty() ? Value{} : test.values[0]));
        might_match(test, PartitionSpec{.fields = {field}}, key);
        must_match(test, PartitionSpec{.fields = {field}}, key);
      });
    }
  });
}

}  // namespace icekeel

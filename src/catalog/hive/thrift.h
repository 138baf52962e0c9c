#pragma once

// Thrift's binary protocol, with no generated code. A value keeps the fields that we do not know, so a table
// goes back to the metastore with all that its version put there.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/properties.h"

namespace icekeel::catalog {

/// As numbered on the wire.
enum class ThriftType : std::uint8_t {
  absent = 0,
  boolean = 2,
  byte = 3,
  float64 = 4,
  int16 = 6,
  int32 = 8,
  int64 = 10,
  string = 11,
  structure = 12,
  map = 13,
  set = 14,
  list = 15,
};

struct ThriftValue {
  ThriftType type = ThriftType::absent;
  /// Of a map.
  ThriftType key_type = ThriftType::absent;
  /// Of a map's values, a set or a list.
  ThriftType item_type = ThriftType::absent;
  /// Within its struct.
  std::int16_t id = 0;
  /// A float's bits, too.
  std::int64_t number = 0;
  std::string text;
  /// A struct's fields; a list's elements; a map's keys and values in turn.
  std::vector<ThriftValue> items;

  bool is_absent() const { return type == ThriftType::absent; }
  /// An absent value, which reads as empty and zero, unless this is a struct with that field.
  const ThriftValue& field(int field_id) const;
  /// Makes this a struct, if it is not one.
  void set(int field_id, ThriftValue value);
  /// Of a map of strings.
  Properties to_properties() const;
};

ThriftValue thrift_number(ThriftType type, std::int64_t number);
ThriftValue thrift_string(std::string text);
ThriftValue thrift_list(ThriftType item_type, std::vector<ThriftValue> items);
ThriftValue thrift_map(const Properties& properties);
ThriftValue thrift_struct(std::initializer_list<std::pair<int, ThriftValue>> fields);

struct ThriftReply {
  /// The method's result in field 0, or in another one of the exceptions that it declares.
  ThriftValue result;
  /// The server failed in a way that the method does not declare: `result` is then a TApplicationException.
  bool is_undeclared = false;
};

std::string encode_thrift_call(std::string_view method, const ThriftValue& arguments);
/// Throws `invalid` unless `bytes` start with a whole reply to `method`.
ThriftReply decode_thrift_reply(std::string_view bytes, std::string_view method);

struct ThriftServer {
  std::string host;
  int port = 0;
};

/// One unframed, unauthenticated connection, for one thread. A failure of the network is an `io` Error.
class ThriftConnection {
 public:
  ThriftConnection(const ThriftServer& server, std::int64_t timeout_ms);
  ~ThriftConnection();
  ThriftConnection(const ThriftConnection&) = delete;
  ThriftConnection& operator=(const ThriftConnection&) = delete;

  ThriftReply call(std::string_view method, const ThriftValue& arguments);

 private:
  struct Transport;
  std::unique_ptr<Transport> transport_;
};

}  // namespace icekeel::catalog

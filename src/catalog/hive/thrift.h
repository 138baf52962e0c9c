#pragma once

// Thrift's binary protocol, without generated code. A value keeps unknown fields, so a table goes back to the
// metastore with every field that the metastore's version added.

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

/// The Thrift types, numbered as on the wire.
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

/// A Thrift value of any type.
struct ThriftValue {
  ThriftType type = ThriftType::absent;
  /// The key type of a map.
  ThriftType key_type = ThriftType::absent;
  /// The type of a map's values, or of the elements of a set or list.
  ThriftType item_type = ThriftType::absent;
  /// The field id within the enclosing struct.
  std::int16_t id = 0;
  /// A boolean, an integer, or the bits of a float.
  std::int64_t number = 0;
  std::string text;
  /// A struct's fields; a list's elements; a map's keys and values in turn.
  std::vector<ThriftValue> items;

  bool is_absent() const { return type == ThriftType::absent; }
  /// Returns that field of a struct. Otherwise returns an absent value, which reads as empty and zero.
  const ThriftValue& field(int field_id) const;
  /// Makes this a struct, if it is not one.
  void set(int field_id, ThriftValue value);
  /// Converts a map of strings.
  Properties to_properties() const;
};

ThriftValue thrift_number(ThriftType type, std::int64_t number);
ThriftValue thrift_string(std::string text);
ThriftValue thrift_list(ThriftType item_type, std::vector<ThriftValue> items);
ThriftValue thrift_map(const Properties& properties);
ThriftValue thrift_struct(std::initializer_list<std::pair<int, ThriftValue>> fields);

/// The decoded reply to a Thrift call.
struct ThriftReply {
  /// Field 0 holds the method's result. Any other field holds one of the method's declared exceptions.
  ThriftValue result;
  /// The server failed in a way that the method does not declare: `result` is then a TApplicationException.
  bool is_undeclared = false;
};

std::string encode_thrift_call(std::string_view method, const ThriftValue& arguments);
/// Throws `invalid` unless `bytes` start with a whole reply to `method`.
ThriftReply decode_thrift_reply(std::string_view bytes, std::string_view method);

/// The address of a Thrift server.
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

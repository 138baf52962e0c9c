#include "catalog/hive/thrift.h"

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <limits>
#include <mutex>

namespace icekeel::catalog {
namespace {

namespace thrift = apache::thrift;
using Protocol = thrift::protocol::TBinaryProtocol;
using thrift::protocol::TType;

constexpr int max_value_depth = 32;
/// A value takes about 70 bytes here, and as little as one on the wire.
constexpr std::int64_t max_values = 4'000'000;
constexpr std::int32_t max_string = 16 << 20;
constexpr int connect_timeout_ms = 10'000;

TType wire_type(ThriftType type) {
  return static_cast<TType>(type);
}

void write_value(Protocol& out, const ThriftValue& value) {
  const auto count = static_cast<std::uint32_t>(value.items.size());
  switch (value.type) {
    case ThriftType::absent: return;
    case ThriftType::boolean:
    case ThriftType::byte: out.writeByte(static_cast<std::int8_t>(value.number)); return;
    case ThriftType::int16: out.writeI16(static_cast<std::int16_t>(value.number)); return;
    case ThriftType::int32: out.writeI32(static_cast<std::int32_t>(value.number)); return;
    case ThriftType::float64:
    case ThriftType::int64: out.writeI64(value.number); return;
    case ThriftType::string: out.writeString(value.text); return;
    case ThriftType::map:
      out.writeMapBegin(wire_type(value.key_type), wire_type(value.item_type), count / 2);
      break;
    case ThriftType::set:
    case ThriftType::list: out.writeListBegin(wire_type(value.item_type), count); break;
    case ThriftType::structure: break;
  }
  for (const ThriftValue& item : value.items) {
    if (item.is_absent()) continue;
    if (value.type == ThriftType::structure) out.writeFieldBegin("", wire_type(item.type), item.id);
    write_value(out, item);
  }
  if (value.type == ThriftType::structure) out.writeFieldStop();
}

/// Reads headers as plain numbers, because libthrift casts a byte to its enum of types without a check.
class ReplyReader {
 public:
  explicit ReplyReader(const std::shared_ptr<thrift::transport::TTransport>& transport) : in_(transport) {
    in_.setStringSizeLimit(max_string);
  }

  ThriftReply read_reply(std::string_view method) {
    constexpr std::uint32_t reply = 0x80010002;
    constexpr std::uint32_t exception = 0x80010003;
    const auto kind = static_cast<std::uint32_t>(read_int32());
    if (kind != reply && kind != exception) fail_invalid("the reply is not in Thrift's binary protocol");
    if (read_value(ThriftType::string, 0).text != method) fail_invalid("the reply is to another call");
    read_int32();  // The sequence number.
    return {read_value(ThriftType::structure, 0), kind == exception};
  }

 private:
  std::int8_t read_byte() {
    std::int8_t number = 0;
    in_.readByte(number);
    return number;
  }
  std::int16_t read_int16() {
    std::int16_t number = 0;
    in_.readI16(number);
    return number;
  }
  std::int32_t read_int32() {
    std::int32_t number = 0;
    in_.readI32(number);
    return number;
  }

  ThriftType read_type() {
    const auto type = static_cast<std::uint8_t>(read_byte());
    if (type > 15 || type == 1 || type == 5 || type == 7 || type == 9)
      fail_invalid("the reply has a value of the unknown Thrift type {}", type);
    return static_cast<ThriftType>(type);
  }

  ThriftValue read_value(ThriftType type, int depth) {
    if (depth > max_value_depth || ++values_ > max_values) fail_invalid("the reply is too deep or too long");
    ThriftValue value{.type = type};
    switch (type) {
      case ThriftType::absent: fail_invalid("the reply has a value with no type");
      case ThriftType::boolean:
      case ThriftType::byte: value.number = static_cast<std::uint8_t>(read_byte()); break;
      case ThriftType::int16: value.number = read_int16(); break;
      case ThriftType::int32: value.number = read_int32(); break;
      case ThriftType::float64:
      case ThriftType::int64: in_.readI64(value.number); break;
      case ThriftType::string: in_.readString(value.text); break;
      case ThriftType::structure: read_fields(value, depth + 1); break;
      case ThriftType::map:
      case ThriftType::set:
      case ThriftType::list: read_items(value, depth + 1); break;
    }
    return value;
  }

  void read_fields(ThriftValue& value, int depth) {
    for (ThriftType type = read_type(); type != ThriftType::absent; type = read_type()) {
      const std::int16_t id = read_int16();
      value.items.emplace_back(read_value(type, depth)).id = id;
    }
  }

  void read_items(ThriftValue& value, int depth) {
    if (value.type == ThriftType::map) value.key_type = read_type();
    value.item_type = read_type();
    const std::int32_t count = read_int32();
    if (count < 0) fail_invalid("the reply has a list of negative length");
    for (std::int32_t i = 0; i < count; ++i) {
      if (value.type == ThriftType::map) value.items.push_back(read_value(value.key_type, depth));
      value.items.push_back(read_value(value.item_type, depth));
    }
  }

  Protocol in_;
  std::int64_t values_ = 0;
};

template <typename Body>
decltype(auto) translating(ErrorKind kind, Body body) {
  try {
    return body();
  } catch (const thrift::TException& error) {
    throw Error(kind, error.what());
  }
}

}  // namespace

const ThriftValue& ThriftValue::field(int field_id) const {
  static const ThriftValue absent;
  const auto found = std::ranges::find(items, field_id, &ThriftValue::id);
  return type != ThriftType::structure || found == items.end() ? absent : *found;
}

void ThriftValue::set(int field_id, ThriftValue value) {
  if (type != ThriftType::structure) *this = {.type = ThriftType::structure};
  value.id = static_cast<std::int16_t>(field_id);
  const auto found = std::ranges::find(items, field_id, &ThriftValue::id);
  (found == items.end() ? items.emplace_back() : *found) = std::move(value);
}

Properties ThriftValue::to_properties() const {
  Properties properties;
  for (std::size_t i = 0; type == ThriftType::map && i + 1 < items.size(); i += 2)
    properties[items[i].text] = items[i + 1].text;
  return properties;
}

ThriftValue thrift_number(ThriftType type, std::int64_t number) {
  return {.type = type, .number = number};
}

ThriftValue thrift_string(std::string text) {
  return {.type = ThriftType::string, .text = std::move(text)};
}

ThriftValue thrift_list(ThriftType item_type, std::vector<ThriftValue> items) {
  return {.type = ThriftType::list, .item_type = item_type, .items = std::move(items)};
}

ThriftValue thrift_map(const Properties& properties) {
  ThriftValue map{.type = ThriftType::map, .key_type = ThriftType::string, .item_type = ThriftType::string};
  for (const auto& [key, value] : properties) {
    map.items.push_back(thrift_string(key));
    map.items.push_back(thrift_string(value));
  }
  return map;
}

ThriftValue thrift_struct(std::initializer_list<std::pair<int, ThriftValue>> fields) {
  ThriftValue structure{.type = ThriftType::structure};
  for (const auto& [id, value] : fields) structure.set(id, value);
  return structure;
}

std::string encode_thrift_call(std::string_view method, const ThriftValue& arguments) {
  const auto buffer = std::make_shared<thrift::transport::TMemoryBuffer>();
  Protocol out(buffer);
  out.writeMessageBegin(std::string(method), thrift::protocol::T_CALL, 0);
  write_value(out, arguments);
  return buffer->getBufferAsString();
}

ThriftReply decode_thrift_reply(std::string_view bytes, std::string_view method) {
  return translating(ErrorKind::invalid, [&] {
    const auto buffer = std::make_shared<thrift::transport::TMemoryBuffer>();
    if (!bytes.empty())
      buffer->write(reinterpret_cast<const std::uint8_t*>(&bytes.front()),
                    static_cast<std::uint32_t>(bytes.size()));
    return ReplyReader(buffer).read_reply(method);
  });
}

struct ThriftConnection::Transport {
  std::shared_ptr<thrift::transport::TBufferedTransport> buffered;
};

ThriftConnection::ThriftConnection(const ThriftServer& server, std::int64_t timeout_ms) {
  // It would print each failure on standard error, as well as throwing it.
  static std::once_flag silenced;
  std::call_once(silenced, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });
  const auto socket = std::make_shared<thrift::transport::TSocket>(server.host, server.port);
  const auto timeout = static_cast<int>(std::min<std::int64_t>(timeout_ms, std::numeric_limits<int>::max()));
  socket->setConnTimeout(connect_timeout_ms);
  socket->setSendTimeout(timeout);
  socket->setRecvTimeout(timeout);
  socket->setLinger(false, 0);
  translating(ErrorKind::io, [&] { socket->open(); });
  transport_ =
      std::make_unique<Transport>(std::make_shared<thrift::transport::TBufferedTransport>(socket, 64 << 10));
}

ThriftConnection::~ThriftConnection() = default;

ThriftReply ThriftConnection::call(std::string_view method, const ThriftValue& arguments) {
  return translating(ErrorKind::io, [&] {
    const std::string bytes = encode_thrift_call(method, arguments);
    transport_->buffered->write(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                static_cast<std::uint32_t>(bytes.size()));
    transport_->buffered->flush();
    return ReplyReader(transport_->buffered).read_reply(method);
  });
}

}  // namespace icekeel::catalog

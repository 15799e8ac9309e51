#pragma once

#include <cstdint>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"

namespace xipc {

/// XORP's error codes. A peer may send others, which are passed on unchanged.
enum class ErrorCode : std::uint32_t {
  okay = 100,
  bad_args = 101,
  command_failed = 102,
  no_finder = 200,
  resolve_failed = 201,
  no_such_method = 202,
  transport_failed = 210,
  timed_out = 211,
  no_room = 212,
  internal_error = 220,
  /// Cancelled, or its router went away. Never sent to a peer.
  aborted = 230,
  /// The call succeeded, but its reply lacks a value, or has one of another type. Never sent.
  bad_reply = 231,
};

/// The words that XORP prints for a code, such as "Command failed".
XIPC_API std::string_view describe(ErrorCode code);

/// An expected failure.
struct XIPC_API Error {
  ErrorCode code = ErrorCode::internal_error;
  /// The reason, as the target or the finder gave it. It may hold any bytes.
  std::string note{};
  /// The method that was called, if the error ended a call.
  std::string method{};

  /// "method: 102 Command failed: note", escaped so that it is safe to print.
  [[nodiscard]] std::string to_string() const;

  /// False if the call was refused or never arrived, so that making it again cannot do a thing
  /// twice. That is so for 101, 200, 201, 202 and 212.
  [[nodiscard]] bool may_have_run() const;

  friend bool operator==(const Error&, const Error&) = default;
};

XIPC_API std::ostream& operator<<(std::ostream& out, const Error& error);

XIPC_API Error bad_args(std::string note);
XIPC_API Error command_failed(std::string note);
XIPC_API Error transport_failed(std::string note);
XIPC_API Error not_implemented(std::string_view method);

/// "action: Connection refused", from an errno value.
XIPC_API Error system_failure(std::string_view action, int error_number);

/// Thrown by Result::value() when there is no value.
class XIPC_API Failure : public std::runtime_error {
 public:
  explicit Failure(Error error);
  [[nodiscard]] const Error& error() const noexcept { return error_; }

 private:
  Error error_;
};

/// Thrown when a router or a finder cannot be set up as asked.
class XIPC_API SetupError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes each byte outside printable ASCII as `\xHH`, so that a peer's text cannot forge a log
/// line or steer a terminal.
XIPC_API std::string printable(std::string_view text);

/// A peer's text in quotes for a message, cut short if it is long.
XIPC_API std::string excerpt(std::string_view text);

}  // namespace xipc

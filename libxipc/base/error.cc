#include "libxipc/base/error.hh"

#include <fmt/format.h>

#include <ostream>
#include <system_error>
#include <utility>

namespace xipc {

std::string_view describe(ErrorCode code) {
  switch (code) {
    case ErrorCode::okay:
      return "Okay";
    case ErrorCode::bad_args:
      return "Bad argument(s)";
    case ErrorCode::command_failed:
      return "Command failed";
    case ErrorCode::no_finder:
      return "Finder not present/ready";
    case ErrorCode::resolve_failed:
      return "Resolve failed";
    case ErrorCode::no_such_method:
      return "No such method";
    case ErrorCode::transport_failed:
      return "Transport failed";
    case ErrorCode::timed_out:
      return "Reply timed out";
    case ErrorCode::no_room:
      return "Transient transport failure";
    case ErrorCode::internal_error:
      return "Internal error";
    case ErrorCode::aborted:
      return "Aborted";
    case ErrorCode::bad_reply:
      return "Bad reply";
  }
  return "Unknown error";
}

std::string Error::to_string() const {
  return printable(fmt::format("{}{}{} {}{}{}", method, method.empty() ? "" : ": ",
                               static_cast<std::uint32_t>(code), describe(code),
                               note.empty() ? "" : ": ", note));
}

bool Error::may_have_run() const {
  using enum ErrorCode;
  return code != bad_args && code != no_finder && code != resolve_failed &&
         code != no_such_method && code != no_room;
}

std::ostream& operator<<(std::ostream& out, const Error& error) { return out << error.to_string(); }

Error bad_args(std::string note) { return {ErrorCode::bad_args, std::move(note)}; }

Error command_failed(std::string note) { return {ErrorCode::command_failed, std::move(note)}; }

Error transport_failed(std::string note) { return {ErrorCode::transport_failed, std::move(note)}; }

Error not_implemented(std::string_view method) {
  return command_failed(fmt::format("{} is not implemented", method));
}

Error system_failure(std::string_view action, int error_number) {
  return transport_failed(
      fmt::format("{}: {}", action, std::generic_category().message(error_number)));
}

Failure::Failure(Error error) : std::runtime_error(error.to_string()), error_(std::move(error)) {}

std::string printable(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  for (const char c : text) {
    if (c >= ' ' && c <= '~') {
      safe += c;
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return safe;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 160;
  return fmt::format("\"{}{}\"", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace xipc

#pragma once

#include <boost/json/value.hpp>
#include <string>

#include "libxipc/wire/args.hh"

namespace xipc::tools {

namespace json = boost::json;

/// An object with a member for each atom. One whose name is empty or taken is named `#` and its
/// position. Numbers, booleans and lists keep their kind, binary is hex, and the rest is text.
json::object to_json(const ArgsView& args);

json::object to_json(const Error& error);

/// One line of printable ASCII and its line end. A byte that is not UTF-8 becomes U+FFFD.
std::string json_line(const json::value& value);

}  // namespace xipc::tools

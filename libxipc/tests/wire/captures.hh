#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/bytes.hh"

namespace xipc::test {

using CaptureRow = std::map<std::string, std::string>;

/// The rows of a file in libxipc/tests/wire/captures, which holds bytes recorded from XORP 1.8.7.
std::vector<CaptureRow> read_capture(std::string_view name);

std::string to_hex(Bytes bytes);
std::vector<std::uint8_t> from_hex(std::string_view hex);

}  // namespace xipc::test

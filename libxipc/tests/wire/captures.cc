#include "libxipc/tests/wire/captures.hh"

#include <boost/algorithm/hex.hpp>
#include <boost/json/src.hpp>
#include <fstream>

#include "libxipc/base/environment.hh"

namespace xipc::test {

std::vector<CaptureRow> read_capture(std::string_view name) {
  const std::string path = environment_text("XIPC_SOURCE_DIR").value_or(".") +
                           "/libxipc/tests/wire/captures/" + std::string(name) + ".jsonl";
  std::ifstream file(path);
  std::vector<CaptureRow> rows;
  for (std::string line; std::getline(file, line);) {
    const boost::json::value object = boost::json::parse(line);
    CaptureRow& row = rows.emplace_back();
    for (const auto& [key, text] : object.as_object()) row.emplace(key, text.as_string().subview());
  }
  if (rows.empty()) throw std::runtime_error("cannot read " + path);
  return rows;
}

std::string to_hex(Bytes bytes) {
  std::string hex;
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), std::back_inserter(hex));
  return hex;
}

std::vector<std::uint8_t> from_hex(std::string_view hex) {
  std::vector<std::uint8_t> bytes;
  boost::algorithm::unhex(hex.begin(), hex.end(), std::back_inserter(bytes));
  return bytes;
}

}  // namespace xipc::test

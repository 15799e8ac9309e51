#pragma once

#include <cstddef>
#include <string>

namespace xipc {

/// An even number of lower-case hex digits, up to 512, from the system's secure random source.
std::string random_hex(std::size_t digits);

}  // namespace xipc

#pragma once

namespace xipc {

/// Fills whichever of descriptors 0 to 2 are closed, so that none of ours gets such a number: a log
/// line would go into it, and daemon() would close it. Reading or writing one still fails.
///
/// It also runs when the library is loaded, since Asio may open descriptors before a router exists.
void reserve_standard_descriptors();

}  // namespace xipc

#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// A stock program aborts unless XORP_PF starts with x or t. This puts in front the one that
/// libxipc listens on in any case, so that the variable means the same as before, and suits both.
__attribute__((visibility("hidden"))) void make_families_suit_stock(void);

#ifdef __cplusplus
}
#endif

#pragma once

// An XrlAtomList offers its members only by index, which takes quadratic time for a whole list. An
// explicit instantiation may name a private member, and so reaches the list inside.

#include "adapter/xorp/headers.hh"

namespace xipc::adapter {

/// Only the first size_of() of them count.
inline std::list<XrlAtom>& members_of(XrlAtomList& list);
inline std::size_t& size_of(XrlAtomList& list);

template <auto Members, auto Size>
struct ListAccess {
  friend std::list<XrlAtom>& members_of(XrlAtomList& list) { return list.*Members; }
  friend std::size_t& size_of(XrlAtomList& list) { return list.*Size; }
};

template struct ListAccess<&XrlAtomList::_list, &XrlAtomList::_size>;

}  // namespace xipc::adapter

// The FEA drops a transaction that has been open for five seconds, to be rid of those that a client
// has abandoned. If the client or the FEA was only held up, the routes in it are lost, and nobody
// sends them again.
//
// Here such a transaction is set aside instead. It no longer counts as open, just as if it had been
// dropped, but it comes back if its client goes on with it.

#include <deque>

#include "adapter/xorp/headers.hh"
#include "adapter/xorp/original.hh"

namespace {

using xipc::adapter::original;

/// One for each of a manager's own places, the oldest first. They are never destroyed, since their
/// operations refer to objects that may be gone at exit.
template <typename Table>
auto& set_aside_from(const Table& open) {
  static auto& all = *new std::map<const Table*, std::deque<typename Table::node_type>>;
  return all[&open];
}

template <typename Table>
auto find_set_aside(const Table& open, std::uint32_t id) {
  return std::ranges::find(set_aside_from(open), id, &Table::node_type::key);
}

template <typename Table>
void bring_back(Table& open, std::uint32_t id, std::uint32_t most_open) {
  if (open.contains(id) || open.size() >= most_open) return;
  auto& set_aside = set_aside_from(open);
  if (const auto found = find_set_aside(open, id); found != set_aside.end()) {
    open.insert(std::move(*found));
    set_aside.erase(found);
  }
}

}  // namespace

void TransactionManager::timeout(std::uint32_t id) {
  auto overdue = _transactions.extract(id);
  if (overdue.empty()) return;
  auto& set_aside = set_aside_from(_transactions);
  if (set_aside.size() >= _max_pending) set_aside.pop_front();
  set_aside.push_back(std::move(overdue));
}

/// XORP starts the transaction's timer again here.
bool TransactionManager::add(std::uint32_t id, const Operation& operation) {
  static auto* const add = original<bool(TransactionManager*, std::uint32_t, const Operation&)>(
      "_ZN18TransactionManager3addEjRK7ref_ptrI20TransactionOperationE");
  bring_back(_transactions, id, _max_pending);
  return add(this, id, operation);
}

bool TransactionManager::commit(std::uint32_t id) {
  static auto* const commit =
      original<bool(TransactionManager*, std::uint32_t)>("_ZN18TransactionManager6commitEj");
  bring_back(_transactions, id, _max_pending);
  return commit(this, id);
}

bool TransactionManager::abort(std::uint32_t id) {
  bring_back(_transactions, id, _max_pending);
  return _transactions.erase(id) != 0;
}

bool TransactionManager::retrieve_size(std::uint32_t id, std::uint32_t& count) const {
  if (const auto open = _transactions.find(id); open != _transactions.end()) {
    count = open->second.size();
    return true;
  }
  const auto found = find_set_aside(_transactions, id);
  if (found == set_aside_from(_transactions).end()) return false;
  count = found->mapped().size();
  return true;
}

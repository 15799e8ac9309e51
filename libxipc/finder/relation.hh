#pragma once

#include <map>
#include <set>
#include <utility>

namespace xipc::finder {

/// A set of pairs that can be searched, and emptied, from either side at the cost of the matches.
template <typename Left, typename Right>
class Relation {
 public:
  /// False if the pair was there already.
  bool add(const Left& left, const Right& right) {
    lefts_[right].insert(left);
    return rights_[left].insert(right).second;
  }

  /// False if the pair was not there.
  bool remove(const Left& left, const Right& right) {
    erase(lefts_, right, left);
    return erase(rights_, left, right);
  }

  [[nodiscard]] const std::set<Right>& rights_of(const Left& left) const {
    static const std::set<Right> none;
    const auto found = rights_.find(left);
    return found == rights_.end() ? none : found->second;
  }

  /// Removes the pairs that have `left`, and returns their other halves.
  std::set<Right> remove_left(const Left& left) { return take(rights_, lefts_, left); }
  std::set<Left> remove_right(const Right& right) { return take(lefts_, rights_, right); }

 private:
  template <typename Key, typename Value>
  using Index = std::map<Key, std::set<Value>>;

  template <typename Key, typename Value>
  static bool erase(Index<Key, Value>& index, const Key& key, const Value& value) {
    const auto found = index.find(key);
    if (found == index.end() || found->second.erase(value) == 0) return false;
    if (found->second.empty()) index.erase(found);
    return true;
  }

  template <typename Key, typename Value>
  static std::set<Value> take(Index<Key, Value>& index, Index<Value, Key>& mirror, const Key& key) {
    auto entry = index.extract(key);
    if (entry.empty()) return {};
    for (const Value& value : entry.mapped()) erase(mirror, value, key);
    return std::move(entry.mapped());
  }

  Index<Left, Right> rights_;
  Index<Right, Left> lefts_;
};

}  // namespace xipc::finder

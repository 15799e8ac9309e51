#pragma once

#include <initializer_list>
#include <iterator>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#include "libxipc/wire/args.hh"

namespace xipc {
namespace detail {

// clang-format off
template <typename View> struct Owner { using type = View; };
template <> struct Owner<std::string_view> { using type = std::string; };
template <> struct Owner<Bytes> { using type = std::vector<std::uint8_t>; };
// clang-format on

/// XORP never checks a list's declared type, and its own programs mix up i32 and u32.
constexpr bool can_be_member(AtomType declared, AtomType found) {
  const auto is_32_bit = [](AtomType type) {
    return type == AtomType::i32 || type == AtomType::u32;
  };
  return declared == found || (is_32_bit(declared) && is_32_bit(found));
}

}  // namespace detail

/// A borrowed `list<T>`. It views an array or a vector when sent, and the frame when received.
template <typename T>
class List {
 public:
  using Owned = typename detail::Owner<T>::type;

  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const List& list) : rest_(list) { ++*this; }

    const T& operator*() const { return member_; }
    Iterator& operator++() {
      ended_ = rest_.empty();
      if (!ended_) member_ = rest_.take_front();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

   private:
    List rest_;
    T member_{};
    bool ended_ = true;
  };

  List() = default;

  /// The braces' array lasts only to the end of the statement, as in `call({.tags = {1, 2}})`.
  List(std::initializer_list<T> members) : List(std::span<const T>(members)) {}

  // Asking whether a List is a range would copy its iterator, which holds a List, and so ask again.
  template <typename Range>
    requires(!std::is_same_v<Range, List>) && std::ranges::contiguous_range<Range> &&
                (std::is_same_v<std::ranges::range_value_t<Range>, T> ||
                 std::is_same_v<std::ranges::range_value_t<Range>, Owned>)
  List(const Range& members)
      : front_(std::ranges::data(members)),
        size_(static_cast<std::uint32_t>(std::ranges::size(members))),
        source_(std::is_same_v<std::ranges::range_value_t<Range>, T> ? Source::views
                                                                     : Source::owners) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Iterator begin() const { return Iterator(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  [[nodiscard]] std::vector<Owned> to_vector() const {
    std::vector<Owned> copy;
    copy.reserve(size_);
    for (const T& member : *this) {
      if constexpr (std::is_same_v<T, Owned>) {
        copy.push_back(member);
      } else {
        copy.emplace_back(member.begin(), member.end());
      }
    }
    return copy;
  }

 private:
  friend struct Codec<List>;
  enum class Source : std::uint8_t { views, owners, wire };

  template <typename Element>
  T take_element() {
    const auto* element = static_cast<const Element*>(front_);
    front_ = element + 1;
    return T(*element);
  }

  T take_front() {
    --size_;
    if (source_ == Source::views) return take_element<T>();
    if (source_ == Source::owners) return take_element<Owned>();
    Reader in{static_cast<const std::uint8_t*>(front_), wire_end_};
    if ((*in.at++ & tag_has_name) != 0) in.at += 2 + load_big_endian<std::uint16_t>(in.at);
    T member{};
    Codec<T>::read(in, member);
    front_ = in.at;
    return member;
  }

  const void* front_ = nullptr;
  const std::uint8_t* wire_end_ = nullptr;
  std::uint32_t size_ = 0;
  Source source_ = Source::views;
};

namespace detail {

template <typename T>
struct ListCodec {
  static constexpr AtomType type = AtomType::list;
  static constexpr AtomType member_type = Codec<T>::type;

  template <typename Members>
  static std::size_t size(const Members& members) {
    std::size_t total = 4;
    for (const T& member : members) total += 1 + Codec<T>::size(member);
    return total;
  }

  template <typename Members>
  static std::uint8_t* write(std::uint8_t* out, const Members& members) {
    out = store_big_endian(out, static_cast<std::uint32_t>(members.size()));
    for (const T& member : members)
      out = Codec<T>::write(store_label(out, member_type, {}), member);
    return out;
  }

  /// Checks a whole list and hands each member to `take`.
  template <typename Take>
  static bool read_each(Reader& in, Take take) {
    std::uint32_t count = 0;
    if (in.max_nesting == 0 || !Codec<std::uint32_t>::read(in, count)) return false;
    for (; count > 0; --count) {
      if (in.left() < 2) return false;
      const std::uint8_t tag = *in.at++;
      const auto found = static_cast<AtomType>(tag & tag_type_mask);
      if ((tag & tag_has_value) == 0 || !can_be_member(member_type, found)) return false;
      if ((tag & tag_has_name) != 0) {
        if (in.left() < 2 || in.left() - 2 < load_big_endian<std::uint16_t>(in.at)) return false;
        in.at += 2 + load_big_endian<std::uint16_t>(in.at);
      }
      T member{};
      if (!Codec<T>::read(in, member)) return false;
      take(std::move(member));
    }
    return true;
  }
};

}  // namespace detail

template <typename T>
struct Codec<List<T>> : detail::ListCodec<T> {
  static bool read(Reader& in, List<T>& value) {
    const std::uint8_t* const start = in.at;
    if (!detail::ListCodec<T>::read_each(in, [](const T& /*member*/) {})) return false;
    value.front_ = start + 4;
    value.wire_end_ = in.at;
    value.size_ = load_big_endian<std::uint32_t>(start);
    value.source_ = List<T>::Source::wire;
    return true;
  }
};

template <AtomValue T>
struct Codec<std::vector<T>> : detail::ListCodec<T> {
  static bool read(Reader& in, std::vector<T>& value) {
    value.clear();
    return detail::ListCodec<T>::read_each(
        in, [&value](T&& member) { value.push_back(std::move(member)); });
  }
};

}  // namespace xipc

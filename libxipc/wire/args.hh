#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/wire/atom.hh"

namespace xipc {

/// Atoms that write themselves straight into the buffer they leave from. It borrows its source.
struct ArgsWriter {
  using Store = void (*)(const void* source, std::uint8_t* out, std::size_t size);

  /// What is known of atoms whose names and types are constants.
  struct Layout {
    /// They last for ever.
    Bytes labels;
    /// Writes the values alone.
    Store store_values;
  };

  std::uint32_t count = 0;
  std::size_t size = 0;
  const void* source = nullptr;
  Store store = nullptr;
  /// Optional. It makes short frames faster to write.
  const Layout* layout = nullptr;

  /// `out` must have room for `size` bytes.
  void write_to(std::uint8_t* out) const {
    if (size != 0) store(source, out, size);
  }

  static ArgsWriter of(const ArgsView& args) { return of(args.size(), args.bytes()); }

  /// `encoded` must be what another writer wrote.
  static ArgsWriter of(std::uint32_t count, Bytes encoded) {
    return {count, encoded.size(), encoded.data(),
            [](const void* atoms, std::uint8_t* out, std::size_t size) {
              std::memcpy(out, atoms, size);
            }};
  }
};

/// Owned atoms whose names and types are chosen at run time: arguments, or the members of a list.
class XIPC_API Args {
 public:
  Args() = default;
  explicit Args(const ArgsView& view) : Args(ArgsWriter::of(view)) {}
  explicit Args(const ArgsWriter& writer) : atoms_(writer.size), count_(writer.count) {
    writer.write_to(atoms_.data());
  }

  /// Appends an atom. List members have an empty name. Throws std::invalid_argument for a name
  /// that the wire cannot carry. The name and the value may be views of this very object.
  template <AtomValue T>
  Args& add(std::string_view name, const T& value) {
    const Room room = append(name, Codec<T>::type, Codec<T>::size(value));
    Codec<T>::write(room.for_value, value);
    return *this;
  }
  Args& add(std::string_view name, const Args& members) { return add(name, members.view()); }
  Args& add(std::string_view name, const char* text) { return add(name, std::string_view(text)); }
  Args& add(const AtomView& atom);

  [[nodiscard]] ArgsView view() const { return {atoms_, count_}; }
  operator ArgsView() const { return view(); }

  [[nodiscard]] std::uint32_t size() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] ArgsView::Iterator begin() const { return view().begin(); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  template <AtomValue T>
  Result<T> get(std::string_view name) const {
    return view().get<T>(name);
  }

  friend bool operator==(const Args&, const Args&) = default;

 private:
  struct Room {
    std::uint8_t* for_value;
    /// Where the atoms were before, if they had to move. The value may still view it.
    std::vector<std::uint8_t> outgrown;
  };

  Room append(std::string_view name, AtomType type, std::size_t value_size);

  std::vector<std::uint8_t> atoms_;
  std::uint32_t count_ = 0;
};

template <>
struct Codec<Args> : Codec<ArgsView> {
  static bool read(Reader& in, Args& value) {
    ArgsView view;
    if (!Codec<ArgsView>::read(in, view)) return false;
    value = Args(view);
    return true;
  }
};

}  // namespace xipc

#pragma once

// Turns Python's values into atoms and back. Any of it may run Python code.

#include <pybind11/pybind11.h>

#include <string_view>
#include <vector>

#include "libxipc/wire/fields.hh"
#include "tools/signatures/signature.hh"

namespace xipc::python {

namespace py = pybind11;

/// Any bytes will do: those that are not UTF-8 become surrogates, as in a file's name.
py::str to_python(std::string_view text);

/// An `xipc.Error`.
py::object to_python(const Error& error);

/// The arguments of a method, or the values that it returns.
class Fields {
 public:
  /// `names` are what Python calls the parameters.
  Fields(std::vector<tools::Parameter> parameters, const std::vector<py::str>& names);

  /// Raises TypeError or ValueError, with the parameter's name, unless `values` fits exactly.
  [[nodiscard]] Args encode(const py::dict& values) const;

  /// Fails with 101 unless a caller's atoms fit exactly. The result is in the declared order.
  /// It runs no Python code.
  [[nodiscard]] Result<Args> match(const PackedArgs& atoms) const;

  /// Takes what a target really sent, whether or not it was declared.
  [[nodiscard]] py::dict decode(const ArgsView& atoms) const;

  /// An `xipc.Reply`, or None if there are no atoms.
  [[nodiscard]] py::object decode_reply(const ArgsView& atoms) const;

 private:
  void decode_into(const py::dict& values, const ArgsView& atoms) const;
  [[noreturn]] void refuse_names(const py::dict& values) const;

  std::vector<tools::Parameter> parameters_;
  std::vector<py::str> names_;
};

}  // namespace xipc::python

// xrl describe and xrl call

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "libxipc/wire/text.hh"
#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/explore/arguments.hh"
#include "tools/xrl/explore/reply_text.hh"
#include "tools/xrl/explorer.hh"

namespace xipc::tools {
namespace {

constexpr std::string_view where_signatures_are =
    "name the folder of XORP's .xrls files with --xrls or XIPC_XRLS_PATH, or set XORP_ROOT";

json::array parameters_json(const std::vector<Parameter>& parameters) {
  json::array list;
  for (const Parameter& parameter : parameters) {
    list.push_back(json::object{{"name", parameter.name}, {"type", parameter.type_text()}});
  }
  return list;
}

std::string description_json(const std::string& target, const Description& description) {
  json::array methods;
  for (const auto& [name, signature, doc] : description.methods) {
    json::object method{
        {"name", name}, {"arguments", nullptr}, {"values", nullptr}, {"doc", nullptr}};
    if (!doc.empty()) method["doc"] = fmt::format("{}", fmt::join(doc, "\n"));
    if (signature) {
      method["arguments"] = parameters_json(signature->arguments);
      method["values"] = parameters_json(signature->values);
    }
    methods.push_back(std::move(method));
  }
  return json_line(json::object{{"target", target},
                                {"self_described", description.is_self_described},
                                {"methods", std::move(methods)}});
}

std::string description_text(const Description& description) {
  std::string text;
  std::string_view interface;
  for (const MethodInfo& method : description.methods) {
    if (method.interface() != interface) {
      interface = method.interface();
      text += printable(interface) + '\n';
    }
    text += fmt::format("  {}{}\n", printable(method.short_name()),
                        method.signature ? method.signature->to_string() : "(?)");
    for (const std::string& line : method.doc) {
      if (!line.empty()) text += fmt::format("      {}\n", printable(line));
    }
  }
  return text;
}

Args arguments_for(const MethodInfo& method, const Description& description,
                   const std::vector<std::string>& words) {
  const bool are_all_typed = std::ranges::all_of(
      words, [](const std::string& word) { return word.find(':') < word.find('='); });
  if (method.signature) {
    // A method that was added with no stub and no signature may still take arguments.
    const bool may_take_any = description.is_self_described && *method.signature == Signature{};
    return may_take_any && are_all_typed ? typed_arguments(words)
                                         : declared_arguments(*method.signature, words);
  }
  // Even no arguments would be a guess: XORP holds a method to the shape of its first call.
  if (!description.is_self_described && (words.empty() || !are_all_typed)) {
    throw SetupError(fmt::format(
        "the signature of {} is not known, and a wrong call can kill an XORP daemon: {}, or write "
        "every argument as name:type=value",
        method.name, where_signatures_are));
  }
  return typed_arguments(words);
}

}  // namespace

void run_describe(const XrlOptions& options) {
  const Description description =
      Explorer(options).describe_target(options.target, /*with_docs=*/true);
  write_output(options.prints_json ? description_json(options.target, description)
                                   : description_text(description));
  const auto unknown = std::ranges::count_if(
      description.methods, [](const MethodInfo& method) { return !method.signature; });
  if (unknown > 0) {
    complain("xrl", fmt::format("methods whose signature is not known: {}; {}", unknown,
                                where_signatures_are));
  }
}

void run_call(const XrlOptions& options) {
  Explorer explorer(options);
  const Description description = explorer.describe_target(options.target);
  const std::vector<MethodInfo> candidates = methods_named(description.methods, options.method);
  std::vector<std::string> names;
  names.reserve(options.words.size());
  for (const auto& word : options.words) names.push_back(word.substr(0, word.find_first_of(":=")));
  const MethodInfo& method = choose_method(candidates, names);
  const Xrl xrl{options.target, method.name, arguments_for(method, description, options.words)};
  const Args values = explorer.bus().call(xrl, options.wait).value();
  if (options.prints_json) {
    write_output(json_line(json::object{{"target", xrl.target},
                                        {"method", xrl.method},
                                        {"ok", true},
                                        {"values", to_json(values)},
                                        {"text", to_text(values)}}));
  } else {
    write_output(options.prints_table ? as_columns(values) : as_outline(values));
  }
}

}  // namespace xipc::tools

#include "tools/xrl/explore/status.hh"

#include <algorithm>

#include "interfaces/messages/common_xif.hh"

namespace xipc::tools {
namespace {

using GetStatus = xif::common_v0_1::GetStatusMethod;

/// Few enough for the usual limit of 1,024 descriptors, whatever the family.
constexpr std::size_t most_connections = 128;

void record_status(Standing& row, const Result<GetStatus::Reply>& reply) {
  row.has_answered = reply.ok();
  if (reply) {
    const bool is_known = reply->status <= static_cast<std::uint32_t>(ProcessStatus::done);
    row.status = is_known ? std::string(describe(static_cast<ProcessStatus>(reply->status)))
                          : std::to_string(reply->status);
    row.reason = reply->reason;
    return;
  }
  if (means_no_such_method(reply.error())) return;
  const ErrorCode code = reply.error().code;
  row.status = code == ErrorCode::timed_out          ? "no answer"
               : code == ErrorCode::transport_failed ? "unreachable"
                                                     : "error";
  row.reason = reply.error().note;
}

}  // namespace

std::vector<Standing> chosen_targets(Explorer& explorer) {
  std::vector<Standing> rows;
  for (TargetInfo& target : explorer.targets()) {
    if (!target.is_among(explorer.options().words)) continue;
    const char* const status = target.is_enabled ? "" : "disabled";
    rows.push_back({std::move(target), status});
  }
  return rows;
}

// Each batch has a router of its own, whose end closes the batch's connections.
std::vector<Result<Args>> ask_each(const std::vector<Standing*>& rows, std::string_view method,
                                   const XrlOptions& options) {
  std::vector<Result<Args>> replies;
  while (replies.size() < rows.size()) {
    std::vector<Xrl> calls;
    for (std::size_t i = replies.size(); i < rows.size() && calls.size() < most_connections; ++i) {
      calls.push_back({rows[i]->target.instance, std::string(method)});
    }
    std::ranges::move(Explorer(options).bus().call_all(calls, options.wait),
                      std::back_inserter(replies));
  }
  return replies;
}

void ask_for_status(std::vector<Standing>& rows, const XrlOptions& options) {
  std::vector<Standing*> enabled;
  for (Standing& row : rows) {
    if (row.target.is_enabled) enabled.push_back(&row);
  }
  const auto replies = ask_each(enabled, GetStatus::name, options);
  for (std::size_t i = 0; i < enabled.size(); ++i) {
    record_status(*enabled[i], reply_to<GetStatus>(replies[i]));
  }
}

json::array to_json(const std::vector<Standing>& rows) {
  const auto or_null = [](const std::string& text) {
    return text.empty() ? json::value() : json::value(text);
  };
  json::array list;
  for (const auto& [target, status, reason, has_answered] : rows) {
    list.push_back(
        json::object{{"instance", or_null(target.instance)},
                     {"class", or_null(target.class_name)},
                     {"enabled", target.is_enabled},
                     {"status", or_null(status)},
                     {"reason", or_null(reason)},
                     {"families", json::array(target.families.begin(), target.families.end())}});
  }
  return list;
}

}  // namespace xipc::tools

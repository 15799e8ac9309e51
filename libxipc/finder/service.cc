#include "libxipc/finder/service.hh"

#include <fmt/format.h>

#include <algorithm>

#include "interfaces/finder_event_notifier_xif.hh"
#include "interfaces/finder_xif.hh"
#include "interfaces/xipc_directory_xif.hh"
#include "libxipc/transports/ip_endpoint.hh"
#include "libxipc/wire/finder_message.hh"
#include "libxipc/wire/text.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc::finder {
namespace {

namespace names = xif::finder_v0_2;
namespace notifier = xif::finder_event_notifier_v0_1;
namespace listing = xif::xipc_directory_v0_1;

constexpr std::string_view own_name = "finder";

/// Those of the first method, which are those of all in any real target.
std::string families_of(const Directory::Instance& instance) {
  std::string families;
  if (instance.methods.empty()) return families;
  for (const Directory::Resolution& resolution : instance.methods.begin()->second) {
    families += (families.empty() ? "" : ",") + resolution.family;
  }
  return families;
}

class Service final : public DirectoryService, names::Target, notifier::Target, listing::Target {
 public:
  Service(Dispatcher& dispatcher, Directory& directory, const Permits& permits, Postman postman)
      : names::Target(dispatcher),
        notifier::Target(dispatcher),
        listing::Target(dispatcher),
        dispatcher_(dispatcher),
        directory_(directory),
        permits_(permits),
        postman_(std::move(postman)) {}

  void stop_awaiting_returns() override {
    awaits_returns_ = false;
    resolve_postponed();
  }

 private:
  using Watch = Directory::Watch;

  struct Question {
    std::string xrl;
    Responder<names::ResolveXrlReply> responder;
  };

  [[nodiscard]] ClientId caller() const { return dispatcher_.current_peer()->connection_id; }

  /// With the addresses that it has now, since one that it gives up may go to another host.
  [[nodiscard]] Permits permits_with_own_host() const {
    Permits permits = permits_;
    for (const std::string& own : own_addresses()) permits.add_host(own).value();
    return permits;
  }

  template <typename T>
  Result<T> publish(Result<T> result) {
    if (directory_.has_notices()) postman_.send_soon();
    return result;
  }

  /// For the methods that return one value.
  template <typename Reply, typename T>
  static Result<Reply> reply_with(Result<T> result) {
    if (!result) return result.error();
    return Reply{std::move(*result)};
  }

  Result<names::RegisterFinderClientReply> register_finder_client(
      const names::RegisterFinderClientArgs& args) override {
    return reply_with<names::RegisterFinderClientReply>(publish(
        directory_.add_instance(caller(), tidy_name(args.instance_name), tidy_name(args.class_name),
                                args.singleton, args.in_cookie)));
  }

  Result<void> unregister_finder_client(const names::UnregisterFinderClientArgs& args) override {
    return publish(directory_.remove_instance(caller(), tidy_name(args.instance_name)));
  }

  Result<void> set_finder_client_enabled(const names::SetFinderClientEnabledArgs& args) override {
    auto result = directory_.set_enabled(caller(), tidy_name(args.instance_name), args.enabled);
    resolve_postponed();
    return publish(std::move(result));
  }

  Result<names::FinderClientEnabledReply> finder_client_enabled(
      const names::FinderClientEnabledArgs& args) override {
    if (args.instance_name == own_name) return names::FinderClientEnabledReply{true};
    // A watcher that is checking a birth must hear of a death before it is told "no".
    postman_.send_now();
    const auto instance = directory_.find(tidy_name(args.instance_name));
    if (!instance) return instance.error();
    return names::FinderClientEnabledReply{(*instance)->enabled};
  }

  Result<names::AddXrlReply> add_xrl(const names::AddXrlArgs& args) override {
    return reply_with<names::AddXrlReply>(
        directory_.add_xrl(caller(), tidy_name(args.xrl), args.protocol_name, args.protocol_args));
  }

  Result<void> remove_xrl(const names::RemoveXrlArgs& args) override {
    return publish(directory_.remove_xrl(caller(), tidy_name(args.xrl)));
  }

  void async_resolve_xrl(const names::ResolveXrlArgs& args,
                         Responder<names::ResolveXrlReply> responder) override {
    resolve({tidy_name(args.xrl), std::move(responder)});
  }

  void resolve(Question question) {
    if (!question.responder.is_connected()) return;
    if (awaits_returns_ && directory_.may_lack_oldest(question.xrl)) {
      postponed_.push_back(std::move(question));
      return;
    }
    const ClientId client = question.responder.peer().connection_id;
    question.responder.reply(
        reply_with<names::ResolveXrlReply>(directory_.resolve(client, question.xrl)));
  }

  void resolve_postponed() {
    for (Question& question : std::exchange(postponed_, {})) resolve(std::move(question));
  }

  Result<names::GetXrlTargetsReply> get_xrl_targets() override {
    std::vector<std::string> targets;
    for (const auto& entry : directory_.instances()) targets.push_back(entry.first);
    targets.emplace(std::ranges::lower_bound(targets, own_name), own_name);
    return names::GetXrlTargetsReply{std::move(targets)};
  }

  Result<names::GetXrlsRegisteredByReply> get_xrls_registered_by(
      const names::GetXrlsRegisteredByArgs& args) override {
    const auto xrls_of = [&args](const auto& methods) {
      names::GetXrlsRegisteredByReply reply;
      for (const auto& entry : methods) {
        reply.xrls.push_back(fmt::format("finder://{}/{}", args.target_name, entry.first));
      }
      return reply;
    };
    if (args.target_name == own_name) return xrls_of(dispatcher_.methods());
    const auto instance = directory_.find(args.target_name);
    if (!instance) return instance.error();
    return xrls_of((*instance)->methods);
  }

  Result<names::GetIpv4PermittedHostsReply> get_ipv4_permitted_hosts() override {
    return {{permits_with_own_host().ipv4_hosts}};
  }
  Result<names::GetIpv4PermittedNetsReply> get_ipv4_permitted_nets() override {
    return {{permits_.ipv4_nets}};
  }
  Result<names::GetIpv6PermittedHostsReply> get_ipv6_permitted_hosts() override {
    return {{permits_with_own_host().ipv6_hosts}};
  }
  Result<names::GetIpv6PermittedNetsReply> get_ipv6_permitted_nets() override {
    return {{permits_.ipv6_nets}};
  }

  Result<void> register_class_event_interest(
      const notifier::RegisterClassEventInterestArgs& args) override {
    return publish(directory_.add_watch(caller(), tidy_name(args.requester_instance),
                                        Watch::of_class, tidy_name(args.class_name)));
  }

  Result<void> deregister_class_event_interest(
      const notifier::DeregisterClassEventInterestArgs& args) override {
    return directory_.remove_watch(caller(), tidy_name(args.requester_instance), Watch::of_class,
                                   tidy_name(args.class_name));
  }

  Result<void> register_instance_event_interest(
      const notifier::RegisterInstanceEventInterestArgs& args) override {
    return publish(directory_.add_watch(caller(), tidy_name(args.requester_instance),
                                        Watch::of_instance, tidy_name(args.instance_name)));
  }

  Result<void> deregister_instance_event_interest(
      const notifier::DeregisterInstanceEventInterestArgs& args) override {
    return directory_.remove_watch(caller(), tidy_name(args.requester_instance), Watch::of_instance,
                                   tidy_name(args.instance_name));
  }

  Result<listing::ListTargetsReply> list_targets(const listing::ListTargetsArgs& args) override {
    // Even the largest row that the directory takes fits in the other half of a message.
    constexpr std::size_t page_size = FinderMessage::max_size / 2;
    constexpr std::size_t row_punctuation = 32;
    listing::ListTargetsReply page;
    const auto& instances = directory_.instances();
    auto next = instances.upper_bound(args.after);
    for (std::size_t size = 0; next != instances.end() && size < page_size; ++next) {
      page.instances.push_back(next->first);
      page.classes.push_back(next->second.class_name);
      page.enabled.push_back(next->second.enabled);
      page.families.push_back(families_of(next->second));
      size += row_punctuation +
              escape(page.instances.back() + page.classes.back() + page.families.back()).size();
    }
    page.more = next != instances.end();
    return page;
  }

  Result<listing::ListPermitsReply> list_permits(const listing::ListPermitsArgs& args) override {
    // This many of the longest fit a message.
    constexpr std::size_t page_size = 500;
    const Permits permits = permits_with_own_host();
    listing::ListPermitsReply page;
    std::size_t position = 0;
    const auto add = [&](auto& networks, const auto& network) {
      if (position >= args.skip && position - args.skip < page_size) networks.push_back(network);
      ++position;
    };
    for (const Ipv4Net& net : permits.ipv4_nets) add(page.ipv4nets, net);
    for (const Ipv6Net& net : permits.ipv6_nets) add(page.ipv6nets, net);
    for (const Ipv4& host : permits.ipv4_hosts) add(page.ipv4nets, Ipv4Net(host, Ipv4::bits));
    for (const Ipv6& host : permits.ipv6_hosts) add(page.ipv6nets, Ipv6Net(host, Ipv6::bits));
    page.more = position > std::uint64_t{args.skip} + page_size;
    return page;
  }

  Result<listing::IsBehindReply> is_behind(const listing::IsBehindArgs& args) override {
    postman_.send_now();
    const auto instance = directory_.find(args.instance_name);
    if (!instance) return instance.error();
    return listing::IsBehindReply{postman_.awaits_answer((*instance)->owner)};
  }

  Dispatcher& dispatcher_;
  Directory& directory_;
  const Permits& permits_;
  Postman postman_;
  bool awaits_returns_ = true;
  std::vector<Question> postponed_;
};

}  // namespace

std::unique_ptr<DirectoryService> serve_directory(Dispatcher& dispatcher, Directory& directory,
                                                  const Permits& permits, Postman postman) {
  return std::make_unique<Service>(dispatcher, directory, permits, std::move(postman));
}

}  // namespace xipc::finder

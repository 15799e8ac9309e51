#pragma once

// Daemons that call each other, with real sessions, rooms and budgets, on fake channels and a fake
// clock. A call has a depth, and its handler makes calls of one less before it answers.

#include <deque>
#include <functional>
#include <map>
#include <random>

#include "libxipc/calling/room.hh"
#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {

class DaemonGraph {
 public:
  struct Plan {
    Limits limits{};
    std::uint32_t seed = 0;
    std::size_t daemons = 2;
    /// One in so many. Zero is none.
    std::uint32_t waits_in_handlers = 0;
    std::uint32_t deadlines = 0;
    bool has_deaths = false;
    /// Without them, any stall is for good.
    bool has_loans = true;
  };

  struct Call {
    int endings = 0;
    ErrorCode code = ErrorCode::okay;
    bool has_deadline = false;
    bool met_hard_bound = false;
    bool has_lost_target = false;
    /// Whether its handler saw a call of its own fail.
    bool has_failed_further_on = false;
  };

  static constexpr std::size_t largest_padding = 600;

  explicit DaemonGraph(const Plan& plan) : plan_(plan), dice_(plan.seed) {
    for (std::size_t i = 0; i < plan.daemons; ++i) add_daemon();
    for (std::size_t i = 0; i < plan.daemons; ++i) {
      connect(i, (i + 1) % plan.daemons);
      if (one_in(2)) connect(i, below(plan.daemons));
    }
    for (Edge& edge : edges_) {
      for (auto polls = below(plan.limits.max_queued_calls); polls > 0; --polls) edge.poll();
      if (!one_in(4)) edge.feed(10 + below(60));
    }
    if (plan.has_deaths) after(below(100), [this] { kill(daemons_[below(daemons_.size())]); });
  }

  ~DaemonGraph() {
    for (Daemon& daemon : daemons_) kill(daemon);
    timers_.clear();
  }

  /// Moves bytes, and lets a hundredth of a second pass.
  void step() {
    while (!timers_.empty() && timers_.begin()->first <= now_) {
      timers_.extract(timers_.begin()).mapped()();
    }
    for (Edge& edge : edges_) edge.step();
    for (Daemon& daemon : daemons_) daemon.context->tasks.run();
    ++now_;
  }

  /// Whether all is done but the long polls. Then they are answered.
  bool finish() {
    const bool is_busy = std::ranges::any_of(edges_, [](const Edge& edge) {
      return !edge.from.is_dead && (edge.bulk_left != 0 || edge.open_calls != 0);
    });
    if (is_busy || open_handlers_ != 0) return false;
    for (Daemon& daemon : daemons_) {
      for (RawResponder& poll : std::exchange(daemon.polls, {})) poll.reply(ArgsWriter{});
    }
    return std::ranges::all_of(edges_, [](const Edge& edge) {
      return edge.from.is_dead ||
             (edge.load() == Load{} && edge.to.context->budget.held() == Load{});
    });
  }

  /// The most that any one caller, and any one target, has just now.
  struct Sizes {
    Load queued;
    std::size_t unsent_calls = 0;
    Load held;
  };
  [[nodiscard]] Sizes sizes() const {
    const auto larger = [](const Load& a, const Load& b) { return a + (b - a); };
    Sizes most;
    for (const Edge& edge : edges_) {
      most.queued = larger(most.queued, edge.load());
      most.unsent_calls = std::max(most.unsent_calls, edge.caller.unsent_bytes());
      most.held = larger(most.held, edge.to.context->budget.held());
    }
    return most;
  }

  /// Those of the daemons that live.
  [[nodiscard]] std::vector<Call> calls() const {
    std::vector<Call> all;
    for (const Record& record : records_) {
      if (!record.edge->from.is_dead) all.push_back(record);
    }
    return all;
  }

 private:
  struct Edge;
  using Done = std::function<void(bool)>;

  struct Record : Call {
    Edge* edge = nullptr;
    Done done{};
    std::uint32_t seqno = 0;
  };

  struct Daemon {
    std::shared_ptr<SessionContext> context;
    std::shared_ptr<Dispatcher> dispatcher;
    bool waits_in_handlers = false;
    std::vector<Edge*> edges{};
    std::vector<RawResponder> polls{};
    std::size_t open_handlers = 0;
    bool is_dead = false;
  };

  /// One daemon's calls to another: what a Destination is, with no finder.
  struct Edge final : Room::Queue {
    struct Waiting {
      Record* record;
      const RequestPrefix* prefix;
      Args args;
    };

    Edge(DaemonGraph& graph, Daemon& from, Daemon& to)
        : graph(graph),
          from(from),
          to(to),
          caller(from.context, std::make_unique<FakeChannel>(wire, wire.to_caller, wire.to_target),
                 "fake"),
          target(to.context, std::make_unique<FakeChannel>(wire, wire.to_target, wire.to_caller),
                 "fake", to.dispatcher),
          room(*from.context, *this, "target") {
      caller.service();
    }

    [[nodiscard]] Load load() const override { return waiting_load + caller.load(); }
    [[nodiscard]] CallerSession* drained_session() const override {
      return waiting.empty() && caller.is_open() ? const_cast<CallerSession*>(&caller) : nullptr;
    }
    void check_later() override {
      if (graph.plan_.has_loans) graph.after(10, [this] { room.check(); });
    }
    /// Each step offers room anyway.
    void offer_soon() override {}
    [[nodiscard]] TurnBudget new_turn() const override { return {}; }
    std::shared_ptr<void> pin() override { return {}; }

    void when_there_is_room(const std::function<void()>& go_on) {
      if (room.ask()) return go_on();
      Subscription& wait = waits.emplace_back();
      wait = room.wait([this, &wait, go_on](const Result<void>& result) {
        wait.cancel();
        if (result) when_there_is_room(go_on);
      });
    }

    void feed(std::size_t count) {
      for (bulk_left = count; bulk_left != 0 && room.ask(); --bulk_left) {
        work(static_cast<std::uint32_t>(graph.below(4)), {});
      }
      if (bulk_left != 0) when_there_is_room([this] { feed(bulk_left); });
    }

    void poll() { call(graph.poll_, {}, {}); }

    void work(std::uint32_t depth, const Done& done) {
      const Args args = Args()
                            .add("record", static_cast<std::uint32_t>(graph.records_.size()))
                            .add("depth", depth)
                            .add("padding", std::string(graph.below(largest_padding), 'x'));
      ++open_calls;
      call(graph.work_, args, [this, done](bool has_succeeded) {
        --open_calls;
        if (done) done(has_succeeded);
      });
    }

    void call(const RequestPrefix& prefix, const Args& args, Done done) {
      Record& record = graph.records_.emplace_back(Record{{}, this, std::move(done)});
      const std::size_t size = args.view().bytes().size();
      if (!room.admit(size)) {
        record.met_hard_bound = true;
        graph.after(0, [&record] { end(record, ErrorCode::no_room); });
        return;
      }
      waiting.push_back({&record, &prefix, args});
      waiting_load = waiting_load + Load{1, size};
      record.has_deadline = graph.one_in(graph.plan_.deadlines);
      if (record.has_deadline) graph.after(graph.below(80), [this, &record] { expire(record); });
    }

    void expire(Record& record) {
      if (record.endings != 0 || from.is_dead) return;
      const auto place = std::ranges::find(waiting, &record, &Waiting::record);
      if (place != waiting.end()) {
        take(place);
      } else if (!caller.give_up(record.seqno).done) {
        return;
      }
      end(record, ErrorCode::timed_out);
    }

    Waiting take(const std::deque<Waiting>::iterator& place) {
      Waiting taken = std::move(*place);
      waiting.erase(place);
      waiting_load = waiting_load - Load{1, taken.args.view().bytes().size()};
      return taken;
    }

    static void end(Record& record, ErrorCode code) {
      if (record.edge->from.is_dead) return;
      ++record.endings;
      record.code = code;
      record.met_hard_bound |= code == ErrorCode::no_room && record.edge->graph.may_be_overrun();
      record.has_lost_target = record.edge->to.is_dead;
      if (record.done) std::exchange(record.done, {})(code == ErrorCode::okay);
    }

    void step() {
      while (!from.is_dead && !waiting.empty() && (caller.is_closed() || caller.can_write())) {
        const auto [record, prefix, args] = take(waiting.begin());
        if (caller.is_closed()) {
          end(*record, ErrorCode::transport_failed);
          continue;
        }
        record->seqno =
            caller.call(*prefix, ArgsWriter::of(args), [record = record](const Outcome& outcome) {
              end(*record, outcome.error != nullptr ? outcome.error->code : ErrorCode::okay);
            });
      }
      constexpr std::size_t channel_size = 2000;
      for (Stream* stream : {&wire.to_target, &wire.to_caller}) {
        stream->may_write = graph.below(1 + channel_size - stream->bytes.size());
      }
      if (!caller.is_closed()) caller.service();
      if (!target.is_closed()) target.service();
      if (!from.is_dead) room.offer();
    }

    DaemonGraph& graph;
    Daemon& from;
    Daemon& to;
    Connection wire;
    CallerSession caller;
    TargetSession target;
    Room room;
    std::deque<Subscription> waits;
    std::deque<Waiting> waiting;
    Load waiting_load;
    std::size_t bulk_left = 0;
    std::size_t open_calls = 0;
  };

  [[nodiscard]] bool may_be_overrun() const {
    return plan_.deadlines != 0 && plan_.limits.max_held_calls != Limits{}.max_held_calls;
  }
  std::size_t below(std::size_t bound) { return dice_() % bound; }
  bool one_in(std::size_t count) { return count != 0 && below(count) == 0; }
  void after(std::size_t steps, std::function<void()> task) {
    timers_.emplace(now_ + steps, std::move(task));
  }

  void add_daemon() {
    const auto context = std::make_shared<SessionContext>(
        plan_.limits, Logger("test", [](LogLevel, std::string_view) {}),
        [](const std::exception_ptr& thrown) { std::rethrow_exception(thrown); });
    Daemon& daemon = daemons_.emplace_back(
        Daemon{context, std::make_shared<Dispatcher>(context), one_in(plan_.waits_in_handlers)});
    serve(*daemon.dispatcher, "poll", [&daemon](ArgsView, RawResponder responder) {
      daemon.polls.push_back(std::move(responder));
    }).detach();
    serve(*daemon.dispatcher, "work", [this, &daemon](ArgsView args, RawResponder responder) {
      ++open_handlers_;
      ++daemon.open_handlers;
      const auto job = std::make_shared<Job>(
          Job{daemon, records_.at(args.get<std::uint32_t>("record").value()),
              args.get<std::uint32_t>("depth").value(), std::move(responder)});
      after(one_in(20) ? below(150) : below(4), [this, job] { handle(job); });
    }).detach();
    daemon.dispatcher->add_key("poll", "poll-key");
    daemon.dispatcher->add_key("work", "work-key");
  }

  void connect(std::size_t from, std::size_t to) {
    daemons_[from].edges.push_back(&edges_.emplace_back(*this, daemons_[from], daemons_[to]));
  }

  struct Job {
    Daemon& daemon;
    Record& record;
    std::uint32_t depth;
    RawResponder responder;
    std::size_t questions = 0;
  };

  void handle(const std::shared_ptr<Job>& job) {
    if (job->daemon.is_dead) return;
    job->questions = job->depth == 0 ? 0 : 1 + below(2);
    if (job->questions == 0) answer(*job);
    for (std::size_t left = job->questions; left > 0; --left) {
      Edge& edge = *job->daemon.edges[below(job->daemon.edges.size())];
      const auto ask = [this, job, &edge] {
        edge.work(job->depth - 1, [this, job](bool has_succeeded) {
          job->record.has_failed_further_on |= !has_succeeded;
          if (--job->questions == 0) answer(*job);
        });
      };
      job->daemon.waits_in_handlers ? edge.when_there_is_room(ask) : ask();
    }
  }

  void answer(Job& job) {
    --open_handlers_;
    --job.daemon.open_handlers;
    if (job.record.has_failed_further_on) return job.responder.fail(command_failed("further on"));
    job.responder.reply(numbered(0, below(largest_padding)).view());
  }

  void kill(Daemon& daemon) {
    daemon.is_dead = true;
    open_handlers_ -= std::exchange(daemon.open_handlers, 0);
    daemon.context->tasks.close();
    for (Edge& edge : edges_) {
      if (&edge.from != &daemon && &edge.to != &daemon) continue;
      if (&edge.to == &daemon) edge.target.abandon();
      if (&edge.from == &daemon) edge.caller.abandon();
      if (&edge.from == &daemon) edge.room.close(transport_failed("dead"));
      edge.wire.cut(ECONNRESET);
    }
    daemon.polls.clear();
    daemon.dispatcher->close();
  }

  Plan plan_;
  std::minstd_rand dice_;
  RequestPrefix work_{"fake:///work-key"};
  RequestPrefix poll_{"fake:///poll-key"};
  std::size_t now_ = 0;
  std::size_t open_handlers_ = 0;
  std::deque<Record> records_;
  std::deque<Daemon> daemons_;
  std::deque<Edge> edges_;
  std::multimap<std::size_t, std::function<void()>> timers_;
};

}  // namespace xipc::test

#include "engine/planner/ahead.h"

#include <algorithm>
#include <unordered_map>

#include "engine/planner/ready.h"

namespace fascicle {
namespace {

constexpr std::size_t kMostDependencies = 100;
// Past this many, one-to-one tasks that cannot share an array wait to be ready, rather than be a job each.
constexpr std::size_t kMostLoneJobs = 8;

// A job, or one element. An intent of this tick goes by its token.
struct Prior {
  JobRef job;
  int elements = 0;  // of that job

  auto operator<=>(const Prior&) const = default;
};
using Priors = std::vector<Prior>;

// For each job of a run, by its position: the positions of some of its tasks.
using Share = std::map<std::size_t, std::vector<std::size_t>>;

class Lookahead {
 public:
  Lookahead(Run& run, Feed& feed) : run_(run), feed_(feed), situation_(feed.situation) {}

  // Returns whether it submitted anything, which may let further tasks go ahead.
  bool feed_workflow() {
    std::unordered_map<GroupId, Share> shares;
    for (std::size_t j = 0; j < run_.jobs().size(); ++j) {
      const std::vector<TaskId>& tasks = run_.jobs()[j].tasks;
      for (std::size_t position = 0; position < tasks.size(); ++position) {
        if (tasks[position] == kNoTask) continue;
        run_.graph().for_groups_joined(tasks[position],
                                       [&](GroupId group) { shares[group][j].push_back(position); });
      }
    }
    std::map<GroupId, Priors> covered;
    for (const auto& [group, share] : shares) {
      std::size_t members = 0;
      for (const auto& [job, positions] : share) members += positions.size();
      Priors priors;
      if (members == run_.unfinished_members(group) && add_priors(run_, share, priors))
        covered[group] = std::move(priors);
    }
    for (const auto& [group, priors] : covered)
      run_.graph().for_waiters(group, [&](TaskId task) { consider(task, covered); });
    return submit({});
  }

  void feed_submission(const RunFinder& find) {
    const Holds holds(run_, find);
    // The scheduler throttles each job on its own.
    if (run_.definition().submission->array_limit > 0 &&
        run_.counts().active() > run_.counts()[TaskState::kWaiting])
      return;
    std::optional<Priors> priors;
    for (const Run::Rank& rank : run_.ready(0)) {
      if (!priors || holds.differ_by_task()) priors = priors_of(holds.unmet(rank.second));
      if (!priors) return;
      candidates_[rank] = *priors;
    }
    std::vector<Dependency> after = foreign_dependencies(run_, holds);
    // Elements are numbered from 1, so they pair up with a foreign array's only if the tasks are too.
    const bool numbered_alike = candidates_.size() == run_.graph().size() &&
                                run_.array_number(run_.graph().size() - 1) == std::ssize(candidates_);
    for (std::size_t i = 0; i < after.size(); ++i) {
      const auto parent = situation_.census.of(after[i].job.id);
      if (holds.foreign()[i].per_task && numbered_alike && !parent.empty() &&
          after[i].kind == Dependency::Kind::kEnded && parent.back().job.element == std::ssize(candidates_))
        after[i].kind = Dependency::Kind::kEachElement;
    }
    submit(after);
  }

 private:
  bool add_priors(const Run& parent, const Share& share, Priors& priors) const {
    for (const auto& [index, positions] : share) {
      const Job& job = parent.jobs()[index];
      const bool is_new = job.token.starts_with(situation_.stamp.token);
      if ((job.id.empty() && !is_new) || situation_.census.is_gone(job)) return false;
      const std::string& name = is_new ? job.token : job.id;
      if (std::ssize(positions) == count_live_tasks(job)) {
        priors.push_back({{name}, job.elements});
        continue;
      }
      if (job.packed) return false;
      for (const std::size_t position : positions) {
        const JobRef element{name, element_at(job, position)};
        if (situation_.census.covers(job) && situation_.census.find(element) == nullptr) return false;
        priors.push_back({element, job.elements});
      }
    }
    return priors.size() <= kMostDependencies;
  }

  std::optional<Priors> priors_of(const std::vector<Holds::Parent>& parents) const {
    Priors priors;
    for (const auto& [parent, task] : parents) {
      if (task ? parent->state(*task) == TaskState::kWaiting : parent->counts()[TaskState::kWaiting] > 0)
        return std::nullopt;
      Share share;
      for (std::size_t j = 0; j < parent->jobs().size(); ++j) {
        const std::vector<TaskId>& tasks = parent->jobs()[j].tasks;
        for (std::size_t position = 0; position < tasks.size(); ++position) {
          if (tasks[position] != kNoTask && tasks[position] == task.value_or(tasks[position]))
            share[j].push_back(position);
        }
      }
      if (share.empty() || !add_priors(*parent, share, priors)) return std::nullopt;
    }
    return priors;
  }

  void consider(TaskId task, const std::map<GroupId, Priors>& covered) {
    const Graph& graph = run_.graph();
    if (run_.state(task) != TaskState::kWaiting || graph.is_placeholder(task) ||
        !run_.is_sized(graph.stage_id(task)))
      return;
    Priors priors;
    bool complete = true;
    graph.for_groups_awaited(task, [&](GroupId group) {
      const auto found = covered.find(group);
      if (found != covered.end()) priors.insert(priors.end(), found->second.begin(), found->second.end());
      complete = complete && (found != covered.end() || run_.unfinished_members(group) == 0);
    });
    if (complete) candidates_[run_.rank(task)] = std::move(priors);
  }

  // The element that all of the task's dependencies on elements name, or zero.
  static int common_element(const Priors& priors) {
    int element = 0;
    for (const Prior& prior : priors) {
      if (prior.job.element == 0) continue;
      if (element != 0 && element != prior.job.element) return 0;
      element = prior.job.element;
    }
    return element;
  }

  // Candidates that have one shape, and wait for the same jobs: all alike, or each for its own element.
  struct Family {
    const Shape* shape;
    std::vector<Dependency> after;
    std::vector<int> sizes;                      // of the arrays that are awaited element by element
    std::map<int, std::vector<TaskId>> members;  // by that element
  };

  std::vector<Family> families() {
    std::vector<Family> all;
    std::map<std::pair<const Shape*, std::vector<Dependency>>, std::size_t> index;
    for (auto& [rank, priors] : candidates_) {
      const Shape* shape =
          run_.state(rank.second) == TaskState::kWaiting ? feed_.shape(run_, rank.second) : nullptr;
      if (shape == nullptr) continue;
      std::ranges::sort(priors);
      priors.erase(std::unique(priors.begin(), priors.end()), priors.end());
      const int element = common_element(priors);
      Family family{shape};
      for (const Prior& prior : priors) {
        const bool paired = element > 0 && prior.job.element > 0;
        family.after.push_back(paired ? Dependency{{prior.job.id}, Dependency::Kind::kEachElement}
                                      : Dependency{prior.job});
        if (paired) family.sizes.push_back(prior.elements);
      }
      const auto [known, is_new] = index.try_emplace({shape, family.after}, all.size());
      if (is_new) all.push_back(std::move(family));
      all[known->second].members[element].push_back(rank.second);
    }
    return all;
  }

  static bool pairs_up(const Family& family) {
    const auto count = std::ssize(family.members);
    return !family.sizes.empty() && family.shape->pack == 1 && count <= family.shape->most_tasks &&
           std::ranges::all_of(family.sizes, [&](int size) { return size == count; }) &&
           std::ranges::all_of(family.members, [](const auto& member) { return member.second.size() == 1; });
  }

  bool submit(const std::vector<Dependency>& foreign) {
    const std::size_t before = feed_.decisions.intents.size();
    for (Family& family : families()) {
      Batch batch{&run_, family.shape, {}, family.after};
      batch.after.insert(batch.after.end(), foreign.begin(), foreign.end());
      // Slurm pairs elements up only for a job's sole dependency, and otherwise waits for the whole array.
      if (pairs_up(family) && (batch.after.size() == 1 || !situation_.site.depends_on_elements)) {
        for (const auto& [element, tasks] : family.members) batch.tasks.push_back(tasks.front());
        if (take(*family.shape, std::ssize(batch.tasks), 1)) feed_.submit(std::move(batch));
        continue;
      }
      for (const auto& [element, tasks] : family.members) {
        if (tasks.size() == 1 && family.members.size() > kMostLoneJobs) continue;
        for (std::size_t i = 0; i < family.after.size(); ++i) {
          if (family.after[i].kind == Dependency::Kind::kEachElement)
            batch.after[i] = {{family.after[i].job.id, element}};
        }
        const bool names_elements =
            std::any_of(batch.after.begin(), batch.after.begin() + std::ssize(family.after),
                        [](const Dependency& one) { return one.job.element > 0; });
        if (!names_elements || situation_.site.depends_on_elements) submit_what_fits(batch, tasks);
      }
    }
    return feed_.decisions.intents.size() > before;
  }

  void submit_what_fits(Batch batch, const std::vector<TaskId>& tasks) {
    const auto& submission = run_.definition().submission;
    const bool one_job_only = submission && submission->array_limit > 0;
    for (auto next = tasks.begin(); next != tasks.end();) {
      if (one_job_only && run_.counts()[TaskState::kQueued] > 0) return;
      batch.tasks.clear();
      while (next != tasks.end() && std::ssize(batch.tasks) < batch.shape->most_tasks &&
             (std::ssize(batch.tasks) % batch.shape->pack != 0 ||
              take(*batch.shape, 1, batch.tasks.empty() ? 1 : 0)))
        batch.tasks.push_back(*next++);
      if (batch.tasks.empty()) return;
      // Only the whole of an array pairs up with a foreign one.
      for (Dependency& one : batch.after) {
        if (one.kind == Dependency::Kind::kEachElement && batch.tasks.size() != run_.graph().size())
          one.kind = Dependency::Kind::kEnded;
      }
      feed_.submit(batch);
    }
  }

  bool take(const Shape& shape, std::int64_t elements, std::int64_t jobs) {
    return !feed_.room.take({shape.placed, run_.info.limits, elements, jobs, true});
  }

  Run& run_;
  Feed& feed_;
  const Situation& situation_;
  std::map<Run::Rank, Priors> candidates_;
};

}  // namespace

void feed_tasks_ahead(State& state, const RunFinder& find, Feed& feed) {
  for (auto& [id, run] : state.runs) {
    if (run.state() != RunState::kRunning || run.counts()[TaskState::kWaiting] == 0) continue;
    if (run.definition().submission) {
      Lookahead(run, feed).feed_submission(find);
    } else {
      while (Lookahead(run, feed).feed_workflow()) continue;
    }
  }
}

}  // namespace fascicle

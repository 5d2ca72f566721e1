#pragma once

#include <optional>

#include "engine/backend.h"

namespace fascicle {

// Runs tasks on this machine, for as long as the command stays.
class LocalBackend : public Backend {
 public:
  std::string name() const override { return "local"; }
  std::string store_name() const override;
  std::string description(const Capacity& limits) override;
  Facts facts(const Capacity& limits) override;
  Capacity size() override { return capacity({}); }
  Strings check(const Run& run) override;
  void refresh(Run& run) override;
  int run(const Store& store, const std::function<Run&(State&)>& admit, Observer& observer) override;
  int submit(const Home& home, Definition definition, Observer& observer) override;
  void cancel(const Store& store, RunId id) override;

 private:
  const Strings& gpus();
  Capacity capacity(const Capacity& limits);

  std::optional<Strings> gpus_;
};

}  // namespace fascicle

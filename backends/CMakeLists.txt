find_package(pugixml REQUIRED)

fascicle_library(schedulers
  SOURCES
    schedulers.cc
    batch/client.cc batch/script.cc batch/words.cc
    sge/answers.cc sge/cell.cc sge/describe.cc sge/objects.cc sge/quotas.cc sge/request.cc sge/sge.cc
    slurm/commands.cc slurm/facts.cc slurm/limits.cc slurm/outcomes.cc slurm/reports.cc slurm/request.cc
    slurm/slurm.cc
  PUBLIC support
  PRIVATE pugixml::pugixml)

fascicle_library(backends
  SOURCES
    choose.cc
    local/driver.cc local/foreground.cc local/leftovers.cc local/local_backend.cc local/machine.cc
  PUBLIC engine schedulers)

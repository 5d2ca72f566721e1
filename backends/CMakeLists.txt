fascicle_library(backends
  SOURCES
    choose.cc
    local/driver.cc local/foreground.cc local/leftovers.cc local/local_backend.cc local/machine.cc
  PUBLIC engine)

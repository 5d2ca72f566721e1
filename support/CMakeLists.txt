find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

fascicle_library(support
  SOURCES clock.cc environment.cc error.cc files.cc host.cc process.cc terminal.cc text.cc units.cc version.cc
  PUBLIC fmt::fmt Threads::Threads)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS
  "FASCICLE_VERSION=\"${PROJECT_VERSION}\";FASCICLE_BUILT_WITH_CUDA=$<BOOL:${FASCICLE_HAS_CUDA}>")

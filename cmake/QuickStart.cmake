# A program that starts 100,000 times in a study spends a third of its time loading shared libraries, and
# more where they are on a network file system. So it takes static ones, where the system has them all.
option(FASCICLE_QUICK_START "Link fsl_sub and the runner with static libraries, where there are any" ON)
include(CheckLinkerFlag)

function(fascicle_quick_start program)
  set(flags -static-libstdc++ -static-libgcc -Wl,--as-needed -Wl,--whole-archive)
  # Only beside SQLite's shared library, so that they belong to the headers that were found.
  cmake_path(GET SQLite3_LIBRARY PARENT_PATH folder)
  foreach(name pugixml sqlite3 yaml-cpp)
    list(APPEND flags ${folder}/lib${name}.a)
  endforeach()
  list(APPEND flags -Wl,--no-whole-archive)
  check_linker_flag(CXX "${flags}" FASCICLE_HAS_STATIC_LIBRARIES)
  cmake_path(IS_PREFIX folder "${pugixml_DIR}" has_pugixml)
  cmake_path(IS_PREFIX folder "${yaml-cpp_DIR}" has_yaml)
  if(FASCICLE_QUICK_START AND FASCICLE_HAS_STATIC_LIBRARIES AND has_pugixml AND has_yaml)
    target_link_options(${program} PRIVATE ${flags})
    target_link_libraries(${program} PRIVATE static_fmt)
  endif()
endfunction()

find_package(fmt REQUIRED)
add_library(static_fmt OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/support/static_fmt.cc)
target_link_libraries(static_fmt PRIVATE fmt::fmt-header-only)

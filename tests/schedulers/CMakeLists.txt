find_package(nlohmann_json 3.11 REQUIRED)

add_executable(scheduler-probe probe.cc)
target_link_libraries(scheduler-probe PRIVATE schedulers nlohmann_json::nlohmann_json)
add_dependencies(scheduler-probe http-request)
target_compile_options(scheduler-probe PRIVATE -O0)
# This also renames the JSON library, whose unoptimised copy would otherwise replace the one under test.
target_compile_definitions(scheduler-probe PRIVATE JSON_DIAGNOSTICS=1)
set_target_properties(scheduler-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

fascicle_test(schedulers_test SOURCES schedulers_test.cc LINK schedulers)

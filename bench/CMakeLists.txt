add_executable(bench-sampler sampler.cc)
target_link_libraries(bench-sampler PRIVATE sampler_reference)

add_executable(bench-simulation simulation.cc)
target_link_libraries(bench-simulation PRIVATE model)

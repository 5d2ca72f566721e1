add_executable(bench-sampler sampler.cc)
target_link_libraries(bench-sampler PRIVATE sampler_reference)

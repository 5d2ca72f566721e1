find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(engine)
add_subdirectory(sampler)
add_subdirectory(schedulers)
add_subdirectory(site)
add_subdirectory(xfibres)

find_package(ZLIB REQUIRED)

fascicle_test(parallel_inflate_test SOURCES parallel_inflate_test.cc LINK xfibres_image ZLIB::ZLIB)

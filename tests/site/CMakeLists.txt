fascicle_test(site_test SOURCES place_test.cc site_file_test.cc LINK engine)

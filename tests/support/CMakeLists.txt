fascicle_test(support_test SOURCES system_test.cc text_test.cc LINK support)

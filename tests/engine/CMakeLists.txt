fascicle_test(engine_test SOURCES workflow_test.cc LINK engine)

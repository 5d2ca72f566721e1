fascicle_test(engine_test SOURCES graph_test.cc workflow_test.cc LINK engine)

find_package(Threads REQUIRED)
fascicle_test(cluster_engine_test SOURCES faults_test.cc planner_test.cc world.cc LINK model Threads::Threads)

fascicle_library(model SOURCES disk.cc scheduler.cc study.cc PUBLIC engine)

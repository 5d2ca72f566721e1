fascicle_library(fsl_sub_common SOURCES configuration.cc jobs.cc options.cc PUBLIC backends)

fascicle_program(fsl_sub FOLDER ${FASCICLE_BIN}
  SOURCES caller.cc extras.cc holds.cc main.cc queries.cc request.cc submit.cc usage.cc work.cc
  LINK fsl_sub_common)
fascicle_quick_start(fsl_sub)
fascicle_program(fsl_sub_config FOLDER ${FASCICLE_BIN} SOURCES config_main.cc LINK fsl_sub_common)
fascicle_program(fsl_sub_report FOLDER ${FASCICLE_BIN} SOURCES report_main.cc LINK fsl_sub_common)

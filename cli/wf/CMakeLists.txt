fascicle_program(wf FOLDER ${FASCICLE_BIN}
  SOURCES
    cancel.cc console.cc find_run.cc json_output.cc logs.cc main.cc plan.cc resume.cc run.cc status.cc
    table_output.cc templates.cc wait.cc
  LINK backends CLI11::CLI11 nlohmann_json::nlohmann_json)
# Parsing a command line takes no time; optimising the parser does.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

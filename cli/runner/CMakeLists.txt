fascicle_program(runner FOLDER ${FASCICLE_LIBEXEC} SOURCES main.cc LINK backends)
fascicle_quick_start(runner)

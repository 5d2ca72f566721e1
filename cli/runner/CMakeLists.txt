fascicle_program(runner FOLDER ${FASCICLE_LIBEXEC} SOURCES main.cc LINK backends)

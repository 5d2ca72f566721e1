fascicle_program(bedpostx FOLDER ${FASCICLE_LIBEXEC} SOURCES main.cc request.cc LINK backends)

# One program under two names.
set(folder ${PROJECT_BINARY_DIR}/${FASCICLE_LIBEXEC})
add_custom_command(TARGET bedpostx POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink bedpostx ${folder}/bedpostx_gpu)
install(FILES ${folder}/bedpostx_gpu DESTINATION ${FASCICLE_LIBEXEC})

foreach(file fair-share.yml rules.yml)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${FASCICLE_SHARE}/site/${file} COPYONLY)
  install(FILES ${file} DESTINATION ${FASCICLE_SHARE}/site)
endforeach()

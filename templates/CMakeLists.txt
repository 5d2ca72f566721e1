foreach(file bedpostx.yaml workflow.schema.json)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${FASCICLE_SHARE}/templates/${file} COPYONLY)
  install(FILES ${file} DESTINATION ${FASCICLE_SHARE}/templates)
endforeach()

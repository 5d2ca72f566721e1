foreach(file __init__.py _programs.py config.py consts.py exceptions.py py.typed)
  configure_file(fsl_sub/${file} ${PROJECT_BINARY_DIR}/${FASCICLE_SHARE}/python/fsl_sub/${file} COPYONLY)
  install(FILES fsl_sub/${file} DESTINATION ${FASCICLE_SHARE}/python/fsl_sub)
endforeach()

configure_file(fair-share.yml ${PROJECT_BINARY_DIR}/${FASCICLE_SHARE}/site/fair-share.yml COPYONLY)
install(FILES fair-share.yml DESTINATION ${FASCICLE_SHARE}/site)

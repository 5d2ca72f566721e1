fascicle_test(state_test SOURCES store_test.cc LINK model)
# The tests put their own in front of these, to answer as NFS may.
target_link_options(state_test PRIVATE LINKER:--wrap=link,--wrap=rename,--wrap=read)

fascicle_library(gpu_runtime SOURCES processors.cc progress.cc threads.cc PUBLIC support)
if(FASCICLE_HAS_CUDA)
  target_sources(gpu_runtime PRIVATE gpus.cu)
else()
  target_sources(gpu_runtime PRIVATE gpus_without_cuda.cc)
endif()

fascicle_program(usable-gpus FOLDER ${FASCICLE_LIBEXEC} SOURCES usable_gpus.cc LINK gpu_runtime)

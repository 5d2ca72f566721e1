# xfibres_add_cpu_targets(LIBRARY SOURCE) compiles a file that includes the model once for each
# instruction set, with XF_TARGET naming the set.
function(xfibres_add_cpu_targets library source)
  set(sets baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND sets avx2 avx512)
  endif()
  set(avx2_flags -mavx2 -mfma -mtune=skylake)
  set(avx512_flags -mavx512f -mavx512dq -mavx512vl -mfma -mtune=skylake-avx512 -mprefer-vector-width=512)
  foreach(set IN LISTS sets)
    add_library(${library}_${set} OBJECT ${source})
    target_include_directories(${library}_${set} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${library}_${set} PRIVATE XF_TARGET=${set})
    # Only the multiply-adds that the source asks for are fused, so that AVX2 and AVX-512 round alike.
    # Even a debug build inlines, since the linker could pick this copy of a shared inline function.
    target_compile_options(${library}_${set} PRIVATE -O2 -ffp-contract=off -fno-math-errno ${${set}_flags})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_${set}>)
  endforeach()
endfunction()

# xfibres_add_cuda_target(LIBRARY SOURCE) does the same for the GPU.
function(xfibres_add_cuda_target library source)
  target_sources(${library} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES
    LANGUAGE CUDA
    COMPILE_DEFINITIONS XF_TARGET=gpu
    COMPILE_OPTIONS "--expt-relaxed-constexpr;--ftz=true;--prec-div=false;--prec-sqrt=false")
  target_compile_definitions(${library} PUBLIC XF_HAS_CUDA)
  target_link_libraries(${library} PRIVATE CUDA::cudart_static)
endfunction()

fascicle_library(xfibres_sampler SOURCES sampler.cc job.cc cpu/cpu_sampler.cc PUBLIC support)
xfibres_add_cpu_targets(xfibres_sampler cpu/kernel.cc)
if(FASCICLE_HAS_CUDA)
  target_sources(xfibres_sampler PRIVATE cuda/gpu_sampler.cc)
  xfibres_add_cuda_target(xfibres_sampler cuda/kernels.cu)
endif()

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

fascicle_library(xfibres_sampler SOURCES sampler.cc job.cc cpu/cpu_sampler.cc PUBLIC support)
xfibres_add_cpu_targets(xfibres_sampler cpu/kernel.cc)

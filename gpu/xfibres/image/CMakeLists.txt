list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(ISAL REQUIRED)
find_package(Nifti2 REQUIRED)
find_package(ZLIB REQUIRED)

fascicle_library(xfibres_image
  SOURCES gzip.cc header.cc parallel_inflate.cc planes.cc reader.cc writer.cc
  PUBLIC gpu_runtime
  PRIVATE ISAL::isal Nifti2::nifti2 ZLIB::ZLIB)

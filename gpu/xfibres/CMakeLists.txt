find_package(Eigen3 REQUIRED NO_MODULE)

add_subdirectory(image)
add_subdirectory(sampler)

fascicle_program(wf-xfibres FOLDER ${FASCICLE_BIN}
  SOURCES commands.cc fitter.cc flags.cc gradients.cc main.cc options.cc output_folder.cc parts.cc phantom.cc
          score.cc simulate.cc subject.cc summary.cc
  LINK xfibres_image xfibres_sampler Eigen3::Eigen)

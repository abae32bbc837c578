# What `cmake --install` and CPack deliver. Nothing installed names its prefix, so a tree may be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY emulator/include/ device/include/ TYPE INCLUDE)
install(TARGETS ptxact_model ptxact_device EXPORT ptxact)

function(ptxact_install_library target package)
  install(TARGETS ${target} EXPORT ptxact)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${folder} OUTPUT_VARIABLE to_includes)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(PTXACT_BUILD_LIBRARY)
  ptxact_install_library(ptxact_shared ptxact)
endif()
if(PTXACT_BUILD_CUDA_ON_CPU)
  ptxact_install_library(ptxact_cuda ptxact-cuda)
endif()
if(PTXACT_BUILD_TOOLS)
  include(${CMAKE_CURRENT_LIST_DIR}/InstallProgram.cmake)
  ptxact_install_program(${CMAKE_INSTALL_BINDIR} stand_ins)
  install(FILES ${PROJECT_BINARY_DIR}/lib/ptxact/libcuda.so DESTINATION ${stand_ins})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ptxact)
install(EXPORT ptxact NAMESPACE ptxact:: FILE ptxact-targets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/ptxact-config.cmake.in ptxact-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_DATADIR NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(ptxact-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ptxact-config.cmake ${PROJECT_BINARY_DIR}/ptxact-config-version.cmake
  DESTINATION ${package_folder})

install(DIRECTORY golden/systemverilog DESTINATION ${CMAKE_INSTALL_DATADIR}/ptxact)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples/ci examples/emulate DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES README.md LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The ptxact project")
set(CPACK_PACKAGE_VENDOR ptxact)
set(CPACK_PACKAGE_DESCRIPTION
  "The ptxact program, C and C++ libraries, and a SystemVerilog kit. They give an\nNVIDIA GPU's exact bits on any CPU, and compare the two where there is a GPU.")
set(CPACK_PACKAGE_FILE_NAME ptxact-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack's own list would offer the stand-ins to other packages as CUDA's libraries.
file(CONFIGURE OUTPUT debian/shlibs CONTENT "libptxact ${PROJECT_VERSION_MAJOR} ptxact (>= ${PROJECT_VERSION})
libptxact_cuda ${PROJECT_VERSION_MAJOR} ptxact (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/shlibs)
include(CPack)

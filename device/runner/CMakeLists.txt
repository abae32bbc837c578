find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)

add_library(ptxact_gpu STATIC driver.cpp driver_gpu.cpp gpu_info.cpp twin_ptx.cpp routines.cpp sensors.cpp
  soak_kernel.cpp swizzle_run.cpp tensor_twin.cpp tensor_twin_ptx.cpp)
target_include_directories(ptxact_gpu PUBLIC include)
target_link_libraries(ptxact_gpu PUBLIC ptxact_emulator ptxact_device PRIVATE Boost::headers fmt::fmt)
# Without this the whole model is inlined into each routine, which takes six times as long to build.
set_source_files_properties(routines.cpp PROPERTIES COMPILE_OPTIONS "-O1;-U__OPTIMIZE__")

if(PTXACT_HAS_CUDA)
  target_sources(ptxact_gpu PRIVATE
    cuda_calls.cpp
    cuda_gpu.cpp
    discovery.cpp
    routines.cu
    sweeps.cu
    swizzle_run.cu)
  target_include_directories(ptxact_gpu SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  ptxact_compile_for_gpus(ptxact_gpu)
else()
  target_sources(ptxact_gpu PRIVATE without_cuda.cpp)
endif()

find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(TBB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX /src/container/[^/]*$)
add_library(ptxact_executor STATIC ${sources})
target_include_directories(ptxact_executor PUBLIC include PRIVATE src)
target_link_libraries(ptxact_executor PUBLIC ptxact_emulator PRIVATE fmt::fmt hwy::hwy TBB::tbb)

add_subdirectory(src/container)

# These loops are written for the compiler to vectorise. ThreadSanitizer ignores fences, and needs none: every access
# that synchronises is atomic itself.
set_source_files_properties(src/machine/lane_loops.cpp src/profile/requests.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
set_source_files_properties(src/instructions/atomics.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
# g++ would load as one vector what the last step stored in parts, and the load then waits for every earlier store.
set_source_files_properties(src/machine/compute.cpp src/machine/linear.cpp src/instructions/loads.cpp src/instructions/calls.cpp
  src/machine/cluster.cpp
  PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

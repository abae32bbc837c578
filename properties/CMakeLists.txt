find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(TBB REQUIRED)

# Generated PTX programs are the only part that needs the executor.
add_library(ptxact_programs STATIC src/kernels/comparison.cpp src/kernels/programs.cpp)
target_include_directories(ptxact_programs INTERFACE src)
target_link_libraries(ptxact_programs PUBLIC ptxact_gpu PRIVATE fmt::fmt ptxact_executor rapidcheck)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/kernels/(comparison|programs)[.]cpp$")
add_library(ptxact_properties STATIC ${sources})
target_include_directories(ptxact_properties PUBLIC include PRIVATE src)
target_link_libraries(ptxact_properties
  PUBLIC ptxact_golden ptxact_gpu pugixml::pugixml
  PRIVATE ptxact_captures ptxact_programs Boost::headers nlohmann_json::nlohmann_json rapidcheck TBB::tbb)
# A journal knows its build by this hash.
target_link_options(ptxact_properties INTERFACE LINKER:--build-id)
# Reports are written once a run, so build time matters more than their speed.
file(GLOB report_sources CONFIGURE_DEPENDS src/report/*.cpp)
set_source_files_properties(${report_sources} PROPERTIES COMPILE_OPTIONS -O0)

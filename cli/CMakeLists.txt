find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp profile/*.cpp)
add_executable(ptxact_cli ${sources})
target_link_libraries(ptxact_cli PRIVATE ptxact_properties ptxact_replay ptxact_settings Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(ptxact_cli ptxact_stand_ins)
set_target_properties(ptxact_cli PROPERTIES OUTPUT_NAME ptxact)
# Argument parsing and JSON gain nothing from optimisation, which triples their build time.
set_source_files_properties(main.cpp profile/json.cpp PROPERTIES COMPILE_OPTIONS -O0)

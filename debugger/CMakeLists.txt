# The front end, which `ptxact debug` runs, and the agent, which the stand-in driver loads. Both lie beside the driver.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(PTXACT_DW dw REQUIRED)
find_library(PTXACT_ELF elf REQUIRED)
find_library(PTXACT_EDIT edit REQUIRED)
find_path(PTXACT_DEBUGGER_HEADERS elfutils/libdw.h REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/lib/ptxact)

# Nothing here is hot, and it builds far sooner so.
add_compile_options(-Og -Wno-maybe-uninitialized)
set_source_files_properties(protocol/channel.cpp front/adapter.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_library(ptxact_debugger_protocol STATIC protocol/channel.cpp)
target_include_directories(ptxact_debugger_protocol PUBLIC .)
target_include_directories(ptxact_debugger_protocol SYSTEM PUBLIC ${PTXACT_DEBUGGER_HEADERS})
target_link_libraries(ptxact_debugger_protocol PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

# libdw and libelf are under the LGPL, so they are always linked as shared libraries that a user can replace.
file(GLOB agent_sources CONFIGURE_DEPENDS symbols/*.cpp values/*.cpp agent/*.cpp)
add_library(ptxact_debugger_agent SHARED ${agent_sources})
target_link_libraries(ptxact_debugger_agent PRIVATE ptxact_debugger_protocol ptxact_settings ${PTXACT_DW} ${PTXACT_ELF})
target_link_options(ptxact_debugger_agent PRIVATE $<$<NOT:$<BOOL:${PTXACT_SANITIZE}>>:LINKER:--no-undefined>)
ptxact_stand_in(ptxact_debugger_agent ptxact_debugger 1 "" "ptxact_debugger;")

file(GLOB front_sources CONFIGURE_DEPENDS front/*.cpp)
add_executable(ptxact_debugger ${front_sources})
target_link_libraries(ptxact_debugger PRIVATE ptxact_debugger_protocol ${PTXACT_EDIT})
set_target_properties(ptxact_debugger PROPERTIES OUTPUT_NAME debugger RUNTIME_OUTPUT_DIRECTORY ${folder})

add_dependencies(ptxact_stand_ins ptxact_debugger ptxact_debugger_agent)
set_property(TARGET ptxact_stand_ins APPEND PROPERTY BESIDE_DRIVER ptxact_debugger ptxact_debugger_agent)

# The stand-ins. They have a folder of their own, here and when installed, where they cannot shadow a real driver.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/lib/ptxact)

add_library(ptxact_ledger STATIC findings.cpp ledger.cpp messages.cpp progress.cpp)
target_include_directories(ptxact_ledger PUBLIC include)
target_link_libraries(ptxact_ledger PRIVATE fmt::fmt Threads::Threads)

add_library(ptxact_settings STATIC profiles.cpp settings.cpp)
target_include_directories(ptxact_settings PUBLIC ../executor/include)
target_link_libraries(ptxact_settings PUBLIC ptxact_emulator ptxact_ledger PRIVATE fmt::fmt)

add_library(ptxact_session STATIC session.cpp debugger.cpp)
target_link_libraries(ptxact_session PUBLIC ptxact_settings ptxact_container PRIVATE fmt::fmt)
if(NOT PTXACT_BUILD_TOOLS)
  return()
endif()

add_library(ptxact_abi INTERFACE)
target_include_directories(ptxact_abi INTERFACE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ptxact_abi INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
file(GLOB cudart_sources CONFIGURE_DEPENDS cudart/*.cpp)
add_custom_command(OUTPUT calls.stamp
  BYPRODUCTS driver_api.hpp driver_calls.inc driver_revisions.inc cudart12_calls.inc cudart13_calls.inc
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/generate_calls.cmake
  COMMAND ${CMAKE_COMMAND} -E touch calls.stamp
  DEPENDS generate_calls.cmake driver/calls.txt cudart/calls.txt ${driver_sources} ${cudart_sources} VERBATIM)
add_custom_target(ptxact_calls DEPENDS calls.stamp)
add_dependencies(ptxact_abi ptxact_calls)

# ptxact_stand_in(TARGET NAME MAJOR VERSION_NODE PATTERNS) makes libNAME.so.MAJOR, which exports those symbols alone.
function(ptxact_stand_in target name major node patterns)
  file(CONFIGURE OUTPUT ${target}.map CONTENT "${node} { global: ${patterns} local: *; };\n")
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${target}.map LINKER:-Bsymbolic LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major} LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

add_library(ptxact_driver SHARED ${driver_sources})
target_link_libraries(ptxact_driver PRIVATE ptxact_abi ptxact_session fmt::fmt)
ptxact_stand_in(ptxact_driver cuda 1 "" "cu*; ptxact_*;")

add_library(ptxact_cudart_common OBJECT cudart/launch.cpp cudart/memory.cpp cudart/registration.cpp)
target_link_libraries(ptxact_cudart_common PRIVATE ptxact_abi)
add_custom_target(ptxact_stand_ins ALL DEPENDS ptxact_driver)
foreach(major 12 13)
  add_library(ptxact_cudart${major}_static STATIC cudart/release.cpp $<TARGET_OBJECTS:ptxact_cudart_common>)
  target_compile_definitions(ptxact_cudart${major}_static PRIVATE PTXACT_CUDART_MAJOR=${major})
  target_link_libraries(ptxact_cudart${major}_static PRIVATE ptxact_abi)
  set_target_properties(ptxact_cudart${major}_static PROPERTIES
    OUTPUT_NAME cudart_static ARCHIVE_OUTPUT_DIRECTORY ${folder}/static-${major})

  add_library(ptxact_cudart${major} SHARED $<TARGET_OBJECTS:ptxact_cudart${major}_static> $<TARGET_OBJECTS:ptxact_cudart_common>)
  target_link_libraries(ptxact_cudart${major} PRIVATE ptxact_abi)
  ptxact_stand_in(ptxact_cudart${major} cudart ${major} libcudart.so.${major} "cuda*; __cuda*;")
  add_dependencies(ptxact_stand_ins ptxact_cudart${major} ptxact_cudart${major}_static)
endforeach()

file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK libcuda.so.1 ${folder}/libcuda.so SYMBOLIC)
foreach(script cuda-env conda-env)
  configure_file(${PROJECT_SOURCE_DIR}/scripts/${script} ${folder}/${script} COPYONLY)
endforeach()

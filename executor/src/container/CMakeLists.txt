find_package(PkgConfig REQUIRED)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET GLOBAL liblz4 libzstd)

add_library(ptxact_container STATIC container.cpp)
target_link_libraries(ptxact_container PUBLIC ptxact_executor PRIVATE fmt::fmt PkgConfig::compression)

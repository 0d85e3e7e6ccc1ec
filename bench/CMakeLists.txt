pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

add_executable(wire_floor wire_floor.c)
target_link_libraries(wire_floor PRIVATE PkgConfig::microhttpd)

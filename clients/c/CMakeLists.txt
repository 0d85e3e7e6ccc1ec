# Also builds alone, for a machine that needs no daemon: cmake -S clients/c -B build
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(gridmap VERSION 0.1.0 LANGUAGES C)
  set(CMAKE_C_STANDARD 17)
  add_compile_definitions(_GNU_SOURCE)
  include(GNUInstallDirs)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)
  set(need REQUIRED)
endif()

pkg_check_modules(curl ${need} IMPORTED_TARGET libcurl>=7.62)
if(NOT curl_FOUND)
  message(NOTICE "NO LIBCURL: the C client and the gridmap command are not built; install libcurl4-openssl-dev")
  return()
endif()

add_library(gridmap_objects OBJECT client.c exchange.c grid.c lease.c request.c shared.c state.c)
set_target_properties(gridmap_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(gridmap_objects PUBLIC .)
target_link_libraries(gridmap_objects PUBLIC PkgConfig::curl PkgConfig::cjson)

add_library(gridmap SHARED)
target_link_libraries(gridmap PRIVATE gridmap_objects)
target_include_directories(gridmap INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
set_target_properties(gridmap PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 PUBLIC_HEADER gridmap.h)
add_library(gridmap::gridmap ALIAS gridmap)

# With the library inside, so that the one file can be copied anywhere.
add_executable(gridmap_command command/arguments.c command/main.c command/progress.c)
target_link_libraries(gridmap_command PRIVATE gridmap_objects)
set_target_properties(gridmap_command PROPERTIES OUTPUT_NAME gridmap RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS gridmap_command)
install(TARGETS gridmap EXPORT gridmap INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/gridmap)
install(EXPORT gridmap NAMESPACE gridmap:: FILE gridmapConfig.cmake DESTINATION ${package})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gridmapConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gridmapConfigVersion.cmake DESTINATION ${package})

# Relative to itself, so that it holds for any --prefix.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(gridmap.pc.in gridmap.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gridmap.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

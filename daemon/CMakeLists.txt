pkg_check_modules(mhd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.73)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /main.c$)
add_library(gm_daemon STATIC ${sources})
target_link_libraries(gm_daemon PUBLIC gm_proto gm_cpu gm_gpu gm_presets PkgConfig::mhd PkgConfig::inih
  PkgConfig::systemd ${CMAKE_DL_LIBS})
add_dependencies(gm_daemon gm_spec)
target_compile_definitions(gm_daemon PRIVATE GM_VERSION="${PROJECT_VERSION}" GM_HAS_GPU=$<BOOL:${GRIDMAPD_HAS_GPU}>)

# Debian's inih takes its longest line at run time; other builds keep to 200 characters.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::inih)
check_symbol_exists(ini_max_line ini.h GRIDMAPD_INIH_HAS_SETTINGS)
if(GRIDMAPD_INIH_HAS_SETTINGS)
  target_compile_definitions(gm_daemon PRIVATE GM_INIH_HAS_SETTINGS)
endif()

add_executable(gridmapd main.c)
target_link_libraries(gridmapd PRIVATE gm_daemon)
set_target_properties(gridmapd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS gridmapd)

pkg_check_modules(mhd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.73)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.36)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)

add_library(gm_daemon STATIC
  address.c buffers.c config.c config_keys.c flags.c ini_file.c log.c machine.c metrics.c path_check.c process.c
  service.c settings.c supervisor.c text_file.c tokens.c
  http/access.c http/connection.c http/exchange.c http/listener.c http/record.c http/request.c http/respond.c
  http/routes.c http/server.c http/sharing.c http/spec.c
  http/buffers.c http/health.c http/layers.c http/metrics.c http/pipeline.c http/rasterize.c http/viewer.c
  http/map_changes.c http/map_description.c http/map_events.c http/map_list.c http/map_reads.c http/map_request.c
  maps/change.c maps/export.c maps/flush.c maps/history.c maps/map.c maps/merge.c maps/packing.c maps/read.c
  maps/receipts.c maps/registry.c maps/state_dir.c maps/store.c maps/tile_set.c maps/tiles.c)
target_link_libraries(gm_daemon PUBLIC gm_in gm_out gm_cpu gm_gpu gm_presets PkgConfig::mhd PkgConfig::inih
  PkgConfig::sqlite PkgConfig::systemd)
add_dependencies(gm_daemon gm_spec)
target_compile_definitions(gm_daemon PRIVATE GM_VERSION="${PROJECT_VERSION}")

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

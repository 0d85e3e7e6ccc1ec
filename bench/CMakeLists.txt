pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

add_executable(wire_floor wire_floor.c)
target_link_libraries(wire_floor PRIVATE PkgConfig::microhttpd)

add_executable(bench_binning bench_binning.c)
target_link_libraries(bench_binning PRIVATE gm_cpu gm_gpu)
if(GRIDMAPD_HAS_GPU)
  target_sources(bench_binning PRIVATE lock_per_point.cu)
  target_compile_definitions(bench_binning PRIVATE HAS_GPU)
  add_executable(bench_reduction bench_reduction.cu)
  target_link_libraries(bench_reduction PRIVATE gm_gpu)
endif()

add_executable(bare_client bare_client.c)

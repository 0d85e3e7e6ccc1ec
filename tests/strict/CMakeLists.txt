add_library(strict_backend OBJECT backend.c memory.c)
target_link_libraries(strict_backend PUBLIC gm_cpu)
target_link_options(strict_backend INTERFACE
  LINKER:--wrap=gm_backend_close,--wrap=gm_block_release,--wrap=gm_free)

gridmapd_unit_test(test_strict strict_backend)

# Beside the daemon, where the end-to-end tests look for it.
add_executable(gridmapd_strict ${PROJECT_SOURCE_DIR}/daemon/main.c daemon.c)
set_target_properties(gridmapd_strict PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(gridmapd_strict PRIVATE strict_backend gm_daemon)
target_link_options(gridmapd_strict PRIVATE LINKER:--wrap=gm_cpu_open)

# Python loads it, so it can have no sanitizer.
add_library(strict_libcuda MODULE libcuda.c)
set_target_properties(strict_libcuda PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(strict_libcuda PRIVATE -fno-sanitize=all)
target_link_options(strict_libcuda PRIVATE -fno-sanitize=all)

add_library(backend_choice OBJECT choice.c)

add_library(conformance_tests OBJECT arrays.c binning.c harness.c lock.c ../unit/main.c)
target_link_libraries(conformance_tests PUBLIC PkgConfig::check gm_cpu gm_engine)

add_executable(conformance)
target_link_libraries(conformance PRIVATE conformance_tests backend_choice strict_backend gm_gpu)
gridmapd_backend_test(conformance_cpu conformance cpu)
gridmapd_backend_test(conformance_cpu_two_threads conformance cpu GRIDMAPD_THREADS=2)
gridmapd_backend_test(conformance_cpu_512_bits conformance cpu GRIDMAPD_VECTOR_BITS=512)
gridmapd_backend_test(conformance_cpu_256_bits conformance cpu GRIDMAPD_VECTOR_BITS=256)
gridmapd_backend_test(conformance_cpu_128_bits conformance cpu GRIDMAPD_VECTOR_BITS=128 GRIDMAPD_THREADS=1)
gridmapd_backend_test(conformance_strict conformance strict)
gridmapd_backend_test(conformance_gpu conformance gpu)
gridmapd_backend_test(conformance_small_gpu conformance gpu GRIDMAPD_GPU_PROCESSORS=4)

if(GRIDMAPD_HAS_GPU)
  target_compile_definitions(conformance_tests PRIVATE HAS_GPU)
  target_sources(conformance PRIVATE contend.cu)

  add_executable(conformance_without_lock contend.cu
    ${PROJECT_SOURCE_DIR}/gpu/bin_runs.cu ${PROJECT_SOURCE_DIR}/gpu/bin_tiles.cu)
  target_include_directories(conformance_without_lock BEFORE PRIVATE without_lock)
  target_link_libraries(conformance_without_lock PRIVATE conformance_tests backend_choice strict_backend gm_gpu_common)
  gridmapd_backend_test(gpu_tests_fail_without_the_lock conformance_without_lock gpu)
  set_tests_properties(gpu_tests_fail_without_the_lock PROPERTIES
    PASS_REGULAR_EXPRESSION "cell [0-9]+ is wrong.*lost updates")
else()
  set_source_files_properties(lock.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

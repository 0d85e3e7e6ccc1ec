add_library(conformance_tests OBJECT arrays.c binning.c harness.c lock.c ../unit/main.c)
target_link_libraries(conformance_tests PUBLIC PkgConfig::check gm_cpu gm_engine)

function(add_conformance_test name program backend)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT "GRIDMAPD_TEST_BACKEND=${backend};${ARGN}")
endfunction()

add_executable(conformance)
target_link_libraries(conformance PRIVATE conformance_tests gm_gpu)
add_conformance_test(conformance_cpu conformance cpu)
add_conformance_test(conformance_cpu_two_threads conformance cpu GRIDMAPD_THREADS=2)
add_conformance_test(conformance_cpu_512_bits conformance cpu GRIDMAPD_VECTOR_BITS=512)
add_conformance_test(conformance_cpu_256_bits conformance cpu GRIDMAPD_VECTOR_BITS=256)
add_conformance_test(conformance_cpu_128_bits conformance cpu GRIDMAPD_VECTOR_BITS=128 GRIDMAPD_THREADS=1)
add_conformance_test(conformance_gpu conformance gpu)

if(GRIDMAPD_HAS_GPU)
  target_compile_definitions(conformance_tests PRIVATE HAS_GPU)
  target_sources(conformance PRIVATE contend.cu)

  add_executable(conformance_without_lock contend.cu
    ${PROJECT_SOURCE_DIR}/gpu/bin_runs.cu ${PROJECT_SOURCE_DIR}/gpu/bin_tiles.cu)
  target_include_directories(conformance_without_lock BEFORE PRIVATE without_lock)
  target_link_libraries(conformance_without_lock PRIVATE conformance_tests gm_gpu_common)
  add_conformance_test(gpu_tests_fail_without_the_lock conformance_without_lock gpu)
  set_tests_properties(gpu_tests_fail_without_the_lock PROPERTIES
    PASS_REGULAR_EXPRESSION "cell [0-9]+ is wrong.*lost updates")
else()
  set_source_files_properties(lock.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

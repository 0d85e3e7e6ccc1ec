if(NOT GRIDMAPD_HAS_GPU)
  add_library(gm_gpu STATIC absent.c)
  target_link_libraries(gm_gpu PUBLIC gm_grid)
  return()
endif()

# All but the binning, which the tests also build with its lock taken out.
add_library(gm_gpu_common OBJECT backend.c batch.c lending.c memory.c sending.c
  copy.cu pack.cu reduce.cu run.cu sort.cu)
target_include_directories(gm_gpu_common SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(gm_gpu_common PUBLIC gm_grid)

add_library(gm_gpu STATIC bin_runs.cu bin_tiles.cu)
target_link_libraries(gm_gpu PUBLIC gm_gpu_common)

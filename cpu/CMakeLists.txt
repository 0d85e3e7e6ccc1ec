gridmapd_library(gm_cpu *.c)
target_link_libraries(gm_cpu PUBLIC gm_grid)

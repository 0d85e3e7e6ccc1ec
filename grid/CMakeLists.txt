gridmapd_library(gm_grid *.c)
target_link_libraries(gm_grid PUBLIC gm_base)

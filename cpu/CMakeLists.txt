add_library(gm_cpu STATIC backend.c bin.c print.c quantities.c reduce.c run.c sort.c)
target_link_libraries(gm_cpu PUBLIC gm_grid)

add_library(gm_grid STATIC buffer.c error.c rope.c workers.c)
target_link_libraries(gm_grid PUBLIC PkgConfig::uv Threads::Threads m)

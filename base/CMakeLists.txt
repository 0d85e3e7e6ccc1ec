gridmapd_library(gm_base *.c)
target_link_libraries(gm_base PUBLIC PkgConfig::uv Threads::Threads m)

add_library(gm_grid STATIC
  backend.c batch.c budget.c buffer.c error.c geometry.c layers.c percentiles.c pool.c raster.c recipe.c rope.c
  rules.c watch.c workers.c terrain/driving.c terrain/ground.c terrain/options.c terrain/surface.c)
target_link_libraries(gm_grid PUBLIC PkgConfig::uv Threads::Threads m)

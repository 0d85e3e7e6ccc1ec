pkg_check_modules(storage REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.36 libzstd zlib libdeflate)

gridmapd_library(gm_engine *.c)
target_link_libraries(gm_engine PUBLIC gm_grid PkgConfig::cjson PkgConfig::storage)

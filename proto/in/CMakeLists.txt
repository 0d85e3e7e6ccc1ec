find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
pkg_check_modules(input_codecs REQUIRED IMPORTED_TARGET zlib libzstd liblzf)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(gm_in STATIC ${sources})
target_include_directories(gm_in SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(gm_in PUBLIC gm_option PRIVATE PkgConfig::input_codecs ${CMAKE_DL_LIBS})

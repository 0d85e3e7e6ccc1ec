find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(gm_in STATIC ${sources})
target_include_directories(gm_in SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(gm_in PUBLIC gm_option)

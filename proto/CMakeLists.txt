add_subdirectory(in)

pkg_check_modules(out_libraries REQUIRED IMPORTED_TARGET libdeflate libpng libzstd)
file(GLOB sources CONFIGURE_DEPENDS *.c out/*.c)
list(FILTER sources EXCLUDE REGEX yaml_to_json)
add_library(gm_proto STATIC ${sources})
target_link_libraries(gm_proto PUBLIC gm_in PRIVATE PkgConfig::out_libraries gm_geotiff)

pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
add_executable(yaml_to_json yaml_to_json.c)
target_link_libraries(yaml_to_json PRIVATE PkgConfig::yaml PkgConfig::cjson)
set(header ${PROJECT_BINARY_DIR}/generated/proto/openapi.h)
set(script ${PROJECT_SOURCE_DIR}/cmake/embed_spec.cmake)
add_custom_command(OUTPUT ${header} DEPENDS openapi.yaml yaml_to_json ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" -DCONVERTER=$<TARGET_FILE:yaml_to_json> -DSPEC=${CMAKE_CURRENT_SOURCE_DIR}/openapi.yaml
    -DOUTPUT=${header} -P ${script})
add_custom_target(gm_spec DEPENDS ${header})
install(FILES openapi.yaml TYPE DOC)

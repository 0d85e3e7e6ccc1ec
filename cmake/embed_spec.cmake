# Run at build time: writes OUTPUT, a header with the OpenAPI file SPEC as it is, and as CONVERTER's JSON.
execute_process(COMMAND ${EMULATOR} ${CONVERTER} INPUT_FILE ${SPEC} OUTPUT_VARIABLE json COMMAND_ERROR_IS_FATAL ANY)
file(READ ${SPEC} yaml)
foreach(form json yaml)
  string(HEX "${${form}}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND header "static const char gm_spec_${form}[] = \"${bytes}\";\n")
endforeach()
file(WRITE ${OUTPUT} "${header}")

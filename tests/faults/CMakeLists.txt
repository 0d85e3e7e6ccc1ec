# Beside the daemon, where the end-to-end tests look for it.
add_library(disk_faults MODULE disk_faults.c)
set_target_properties(disk_faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(disk_faults PRIVATE -fno-sanitize=all)
target_link_options(disk_faults PRIVATE -fno-sanitize=all)

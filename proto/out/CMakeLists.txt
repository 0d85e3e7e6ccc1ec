add_library(gm_out STATIC json.c npy.c options.c)
target_link_libraries(gm_out PUBLIC gm_proto)

/* proto/in/laszip.h: the LASzip library, loaded when it is first needed, so that one binary runs with or
 * without it. Its C interface has kept this shape through version 3. */
#pragma once

#include "base/error.h"

/* Its first 20 bytes are those of LAS point format 0. */
typedef struct {
    uint8_t legacy[20];
    uint8_t scan_angle[2];
    uint8_t channel_and_flags; /* From the lowest bit: 2 unused here, 2 of the channel, 4 of class flags. */
    uint8_t classification, returns, padding[7];
    uint8_t gps_time[8], color[6], infrared[2], wave_packet[29];
    int32_t extra_size;
    const uint8_t *extra;
} gm_laszip_point;

/* Each returns 0 for success. */
typedef struct {
    int32_t (*create)(void **reader);
    int32_t (*open_reader)(void *reader, const char *path, int32_t *is_compressed);
    int32_t (*get_point_pointer)(void *reader, gm_laszip_point **point);
    int32_t (*read_point)(void *reader);
    int32_t (*get_error)(void *reader, char **text);
} gm_laszip;

/* Without the library, the error says how to get it. */
const gm_laszip *gm_laszip_load(gm_error *err);

/* Writes the point as a LAS record, but for its wave packet. */
void gm_laszip_pack(const gm_laszip_point *point, unsigned format, uint8_t *record, uint32_t stride);

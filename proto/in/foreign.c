#include "proto/in/foreign.h"

enum { KEY_LINES = 24 };

/* Columns, rows, the scanner's position and axes, and a 4x4 matrix: it would pass for points. */
static bool is_ptx(gm_cursor head)
{
    gm_cursor line;
    for (const char *words = "1133334444"; *words; words++)
        if (!gm_next_line(&head, &line) || gm_count_words(line) != (size_t)(*words - '0'))
            return false;
    return true;
}

/* Normals and faces would pass for points with a label. */
static bool is_obj(gm_cursor head)
{
    if (!gm_is_text(head))
        return false;
    bool has_vertex = false, has_other = false;
    for (gm_cursor line; gm_next_line(&head, &line);) {
        has_vertex |= gm_starts_with(line, "v ");
        has_other |= gm_starts_with(line, "vn ") || gm_starts_with(line, "vt ") ||
                     gm_starts_with(line, "f ") || gm_starts_with(line, "mtllib ");
    }
    return has_vertex && has_other;
}

static bool is_off(gm_cursor head)
{
    gm_cursor word = gm_next_word(&head);
    return gm_equals(word, "OFF") || gm_equals(word, "COFF") || gm_equals(word, "NOFF");
}

static bool is_stl(gm_cursor head)
{
    if (gm_starts_with(head, "solid") && gm_contains(head, "facet normal"))
        return true;
    return head.last && gm_left(&head) > 84 && gm_left(&head) == 84 + 50 * gm_peek(&head, 80, 4);
}

/* Whether each of the keys starts one of the first lines, as in "north: 3" or "NCOLS 4". */
static bool has_keys(gm_cursor head, const char *keys)
{
    for (gm_cursor wanted = gm_span_of(keys); gm_left(&wanted);) {
        gm_cursor key = gm_next_word(&wanted), rest = head, line;
        size_t length = gm_left(&key);
        bool found = false;
        for (int i = 0; !found && i < KEY_LINES && gm_next_line(&rest, &line); i++) {
            gm_skip_spaces(&line);
            found = gm_left(&line) >= length &&
                    strncasecmp((const char *)line.at, (const char *)key.at, length) == 0 &&
                    (gm_left(&line) == length || strchr(" \t:=,;", line.at[length]));
        }
        if (!found)
            return false;
    }
    return true;
}

static bool is_esri_grid(gm_cursor head)
{
    return has_keys(head, "ncols nrows") || gm_equals(gm_next_word(&head), "ncols");
}

static bool is_grass_grid(gm_cursor head)
{
    return has_keys(head, "north south east west rows cols");
}

static bool is_surfer_grid(gm_cursor head)
{
    return gm_starts_with(head, "DSBB") || gm_starts_with(head, "DSRB") ||
           gm_equals(gm_next_word(&head), "DSAA");
}

static bool is_gxf_grid(gm_cursor head)
{
    return has_keys(head, "#POINTS #ROWS") && gm_contains(head, "#GRID");
}

/* After its comments comes "@NAME, GRID, 4". */
static bool is_zmap_grid(gm_cursor head)
{
    gm_cursor line = gm_span_of("");
    while (gm_next_line(&head, &line) && gm_starts_with(line, "!"))
        continue;
    return gm_starts_with(line, "@") && gm_contains(line, "GRID");
}

/* P2 is also a point's label, but not alone on its line. */
static bool is_plain_pgm(gm_cursor head)
{
    gm_cursor line;
    return gm_next_line(&head, &line) &&
           (gm_equals(gm_trimmed(line), "P2") || gm_equals(gm_trimmed(line), "P3")) &&
           gm_next_line(&head, &line) && (gm_starts_with(line, "#") || gm_count_words(line) == 2);
}

/* As YAML, as rostopic's CSV of a message with a list in it, as ros2's CSV of a cloud, or as Python prints
 * one. */
static bool is_echoed_message(gm_cursor head)
{
    gm_cursor rest = head, line = head;
    gm_next_line(&rest, &line);
    if (gm_starts_with(line, "%time,field"))
        return gm_contains(line, ".data0,") || gm_contains(line, ".points0.") ||
               gm_contains(line, ".ranges0,");
    return has_keys(head, "header stamp frame_id") || gm_contains(line, ",x,0,7,1,y,4,7,1,") ||
           gm_contains(line, "sensor_msgs.msg.Point");
}

static bool is_workbook(gm_cursor head)
{
    return gm_starts_with(head, "PK\3\4") && (gm_contains(head, "xl/w") || gm_contains(head, "opendocument"));
}

static bool is_npz(gm_cursor head)
{
    return gm_starts_with(head, "PK\3\4") && gm_contains(head, ".npy");
}

static const char unpack[] = "unpack it and send the cloud itself, plain or compressed with gzip or zstd";
static const char to_ply[] = "save it as PLY with CloudCompare or MeshLab";
static const char to_csv[] = "save the sheet as CSV";
static const char to_npy[] = "load it in Python and write the points with numpy.save";
static const char from_bag[] =
    "send each PointCloud2 message in it as it is stored, as the rosbags library gives them";
static const char from_echo[] = "send the serialised PointCloud2 itself, or save the cloud as PCD";
static const char from_nmea[] = "convert it with `gpsbabel -i nmea -o unicsv`, and project the positions";
static const char from_packets[] = "let the sensor's driver or viewer turn it into PCD, LAS or CSV";
static const char from_picture[] = "send points; for a height raster, gdal_translate -of XYZ writes them";

static const gm_foreign_format formats[] = {
    {"an E57 file", "convert it with `pdal translate in.e57 out.las`, or CloudCompare", .magic = "ASTM-E57"},
    {"a PTX file", "convert it with `pdal translate in.ptx out.las`, or CloudCompare", .detect = is_ptx},
    {"a ROS 1 bag", from_bag, .magic = "#ROSBAG V"},
    {"an MCAP file (a ROS 2 bag)", from_bag, .magic = "\x89MCAP"},
    {"an SQLite database, such as a ROS 2 bag", from_bag, .magic = "SQLite format 3"},
    {"a spreadsheet (a zip archive)", to_csv, .detect = is_workbook},
    {"an Office document", to_csv, .magic = "\xd0\xcf\x11\xe0"},
    {"an NPZ file (a zip archive)", to_npy, .detect = is_npz},
    {"a zip archive", unpack, .magic = "PK\3\4"},
    {"a tar archive", unpack, .magic = "ustar", .magic_at = 257},
    {"a 7z archive", unpack, .magic = "7z\xbc\xaf"},
    {"a RAR archive", unpack, .magic = "Rar!\x1a"},
    {"an xz file", unpack, .magic = "\3757zXZ"},
    {"a bzip2 file", unpack, .magic = "1AY&SY", .magic_at = 4},
    {"an LZ4 file", unpack, .magic = "\x04\x22\x4d\x18"},
    {"a pcap capture", from_packets, .magic = "\xd4\xc3\xb2\xa1"},
    {"a pcapng capture", from_packets, .magic = "\n\r\r\n"},
    {"a Livox LVX recording", from_packets, .magic = "livox_tech"},
    {"an HDF5 file", to_npy, .magic = "\x89HDF"},
    {"a MATLAB file", to_npy, .magic = "MATLAB "},
    {"a Parquet file", to_npy, .magic = "PAR1"},
    {"an Arrow file", to_npy, .magic = "ARROW1"},
    {"a Python pickle", to_npy, .magic = "\x80\x04\x95"},
    {"a Python pickle", to_npy, .magic = "\x80\x05\x95"},
    {"a Draco file", "convert it with `draco_decoder -i in.drc -o out.ply`", .magic = "DRACO"},
    {"a glTF model", to_ply, .magic = "glTF"},
    {"a VTK file", to_ply, .magic = "# vtk DataFile"},
    {"an OBJ mesh", to_ply, .detect = is_obj},
    {"an OFF mesh", to_ply, .detect = is_off},
    {"an STL mesh", to_ply, .detect = is_stl},
    {"a Gmsh mesh", to_ply, .magic = "$MeshFormat"},
    {"a GOCAD object", "export its vertices as XYZ", .magic = "GOCAD "},
    {"an Esri ASCII grid", from_picture, .detect = is_esri_grid},
    {"a GRASS ASCII raster", from_picture, .detect = is_grass_grid},
    {"a Surfer grid", from_picture, .detect = is_surfer_grid},
    {"a GXF grid", from_picture, .detect = is_gxf_grid},
    {"a ZMap grid", from_picture, .detect = is_zmap_grid},
    {"a PGM or PPM picture", from_picture, .detect = is_plain_pgm},
    {"a Matrix Market file", to_npy, .magic = "%%MatrixMarket"},
    {"an NMEA log", from_nmea, .magic = "$GP"},
    {"an NMEA log", from_nmea, .magic = "$GN"},
    {"a ROS message as `rostopic echo` or `ros2 topic echo` prints it", from_echo,
     .detect = is_echoed_message},
    {"a TIFF picture", from_picture, .magic = "II*"},
    {"a PNG picture", from_picture, .magic = "\x89PNG"},
    {"a JPEG picture", from_picture, .magic = "\xff\xd8\xff"},
    {"an XML document", "export its points as LAS, PLY or CSV", .magic = "<?xml"},
    {"a web page", "download the file itself, not the page that shows it", .magic = "<!DOCTYPE"},
    {"a Git LFS pointer", "fetch the file itself with `git lfs pull`", .magic = "version https://git-lfs"},
};

const gm_foreign_format *gm_detect_foreign(gm_cursor head)
{
    gm_skip_byte_order_mark(&head);
    for (const gm_foreign_format *format = formats; format < formats + GM_COUNT_OF(formats); format++) {
        gm_cursor rest = gm_span(head.at + GM_MIN(format->magic_at, gm_left(&head)), head.end);
        if (format->detect ? format->detect(head) : gm_starts_with(rest, format->magic))
            return format;
    }
    return NULL;
}

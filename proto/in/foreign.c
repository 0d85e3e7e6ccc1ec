#include "proto/in/foreign.h"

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

static bool is_ascii_grid(gm_cursor head)
{
    return gm_equals(gm_next_word(&head), "ncols");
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
    {"an Esri ASCII grid", from_picture, .detect = is_ascii_grid},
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

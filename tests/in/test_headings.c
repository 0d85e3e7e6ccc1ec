/* What stands above the points of a text file, and text that is no list of points. */
#include "tests/in/expect.h"

#define PLY                                                                                                  \
    "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float "           \
    "z\nend_header\n"
#define PCD "FIELDS x y z\nPOINTS 2\nDATA ascii\n"
#define HEIGHTS "11 12 13 14\n12 13 14 15\n13 14 15 16\n"
#define SMOOTH_ROW "50.1 50.3 50.2 -9999 50.9 51.2 51.4 51.3 51.8 52.0 52.2 52.1\n"

static const good_case good[] = {
    /* Units, qualifiers and indexes. */
    {"Northing_m,Easting_m,Elevation_ft\n1,2,3\n", .points = "2 1 3"},
    {"# t (ns), ROW, X1 (m), Y1 (m), Z1 (m)\n9,8,1,2,3\n", .points = "1 2 3"},
    {"% id lat_deg lon_deg alt_m\n9 1 2 3\n", .points = "2 1 3"},
    {"id,Points_m_XYZ:0,Points_m_XYZ:1,Points_m_XYZ:2\n9,1,2,3\n", .points = "1 2 3"},
    {"id,Location_1,Location_2,Location_3,Normal_1,Normal_2,Normal_3\n9,1,2,3,0,0,1\n", .points = "1 2 3"},
    {"xyz:2,id,xyz:0,xyz:1\n3,9,1,2\n", .points = "1 2 3"},
    {"id,position[0],position[1],position[2]\n9,1,2,3\n", .points = "1 2 3"},
    {"row,cartesianX,cartesianY,cartesianZ\n9,1,2,3\n", .points = "1 2 3"},
    {"Point ID,Local Northing,Local Easting,Ortho Height,Antenna Height\n9,1,2,3,4\n", .points = "2 1 3"},
    {"UTM_N;UTM_E;H\xc3\xb6he;Nr\n1;2;3;4\n", .points = "2 1 3"},
    {"normal_x,normal_y,normal_z,world_x,world_y,world_z\n0,0,1,1,2,3\n", .points = "1 2 3"},
    {"N,X_utm,Y_utm,Z_utm,height\n9,1,2,3,4\n", .points = "1 2 3"},
    {"x1,y1,z1,x,y,z\n7,8,9,1,2,3\n", .points = "1 2 3"},
    {"%time,field.header.seq,field.point.x,field.point.y,field.point.z\n9,8,1,2,3\n", .points = "1 2 3"},
    {"# Point number, x, y, z\n9 1 2 3\n", .points = "1 2 3"},
    {"# id isGround x y z\n9 0 1 2 3\n", .points = "1 2 3"},
    {"# 1:t 2:x 3:y 4:z\n9 1 2 3\n", .points = "1 2 3"},
    {"Y_a1,X_a1,Z_a1\n1,2,3\nY_a1,X_a1,Z_a1\n4,5,6\n", .points = "2 1 3; 5 4 6"},
    {"# the columns are: id x y z\n9 1 2 3\n", .points = "1 2 3"},
    {"X (car),Y (car),Z (car),X (map),Y (map),Z (map)\n1,2,3,4,5,6\n", "1 2 3", .warning = "`fields`"},
    {"# lon_a lat_a z_a lon_b lat_b z_b\n1 2 3 4 5 6\n", "4 5 6", .query = "fields=_,_,_,x,y,z"},
    {"# u v w\n1 2 3\n", "1 2 3", .warning = "`fields`"},
    {"# x,y,depth\n1,2,3\n", "1 2 3", .warning = "`fields`"},
    {"## t Xw Yw Zw year\n9 1 2 3 8\n", .points = "1 2 3"},
    {"# 3D point cloud (id, x, y, z)\n9 1 2 3\n", .points = "1 2 3"},

    /* Only comments. */
    {"# North East corner\n1 2 3\n", .points = "1 2 3"},
    {"# exported by my scanner\n1 2 3 4\n", .points = "1 2 3 4"},
    {"# North field height survey\n1 2 3 4\n", .points = "1 2 3 4"},
    {"# KITTI seq00 frame12 velodyne\n1 2 3 4\n", .points = "1 2 3 4"},
    {"# Zurich, Switzerland, June, draft\n1,2,3,4\n", .points = "1 2 3 4"},
    {"# height in metres\n1 2 3\n", .points = "1 2 3"},
    {"# m m m\n1 2 3\n", .points = "1 2 3"},
    {"# x forward, y left, z up\n1 2 3\n", .points = "1 2 3"},
    {"# x, y and z are in metres\n1 2 3 4\n", .points = "1 2 3 4"},
    {"# stored as x y z\n1 2 3 4 5\n", .points = "1 2 3 4"},
    {"# origin x: 7 y: 8 z: 9\n1 2 3\n", .points = "1 2 3"},
    {"# y0=5 x0=5 z0=5\n1 2 3\n", .points = "1 2 3"},
    {"# x_min x_max y_min y_max z_min z_max\n# 0 1 0 2 0 3\n1 2 3 4\n", .points = "1 2 3 4"},

    /* Titles. */
    {"*** 5 ***\n2023-2024\n1 2 3\n", .points = "1 2 3"},
    {"2024-05-01 12:00:00\n01.05.2024\nSite 4, run 2\n1 2 3\n", .points = "1 2 3"},
    {"Offset: 7 8 9\n1 2 3\n4 5 6\n", .points = "1 2 3; 4 5 6"},
    {"BM1 7 8 9\n1 2 3\n4 5 6\n", "1 2 3; 4 5 6", .warning = "line 1 was taken for a title"},
    {"8.25\n1 2 3\n", "1 2 3", .warning = "line 1 was taken for a title"},
    {"P1,7,8,9\nid,x,y,z\nP2,1,2,3\n", "1 2 3", .warning = "line 1 was taken for a title"},
    {"1.2.3 1 2 3\n12-3 4 5 6\n01.05.2024 7 8 9\n", .points = "1 2 3; 4 5 6; 7 8 9"},

    /* Point numbers. */
    {"101,1,2,3\n102,1,2,3\n105,1,2,3\n", "101 1 2 3; 102 1 2 3; 105 1 2 3", .warning = "fields=_,x,y,z"},
    {"1.0e1 .5 2 3\n1.2e1 1 2 3\n1.5e1 1 2 3\n", "10 .5 2 3; 12 1 2 3; 15 1 2 3",
     .warning = "fields=_,x,y,z"},
    {"0.0 5.0 2 3\n1.0 5.0 2 3\n2.0 5.0 2 3\n", .points = "0 5 2 3; 1 5 2 3; 2 5 2 3"},
    {"101,1,2,3\n105,1,2,3\n102,1,2,3\n", .points = "101 1 2 3; 105 1 2 3; 102 1 2 3"},
    {"101,1,2\n102,1,2\n105,1,2\n", .points = "101 1 2; 102 1 2; 105 1 2"},
    {"51 52 53 54 55\n50 51 52 53 54\n50 51 51 52 53\n", "51 52 53 54; 50 51 52 53; 50 51 51 52",
     .warning = "raster"},

    /* Numbers in their writer's locale. */
    {PLY "0,250 0,500 11,500\n1,250 1,500 14,750\n", .points = "0.25 0.5 11.5; 1.25 1.5 14.75"},
    {PCD "0,250 0,500 11,500\n1,250 1,500 14,750\n", .points = "0.25 0.5 11.5; 1.25 1.5 14.75"},
    {PLY "1,250.5 2,000 3\n4.5 5 6\n", .points = "1250.5 2000 3; 4.5 5 6"},
    {PLY "1,250 2 3\n4 5 6\n", "1.25 2 3; 4 5 6", .query = "decimal_mark=comma"},
    {PLY "1.250 2 3\n4 5 6\n", "1.25 2 3; 4 5 6", .query = "decimal_mark=comma"},
};

static const bad_case bad[] = {
    {"# SHOT LON_GROUND LAT_GROUND Z_GROUND LON_TOP LAT_TOP Z_TOP\n1 2 3 4 5 6 7\n", .detail = "`fields`"},
    {"pos_0,pos_1,pos_2,pos_3\n1,2,3,4\n", .detail = "`fields`"},
    {"x1,y1,z1,x2,y2,z2\n1,2,3,4,5,6\n", .detail = "`fields`"},
    {"x_a,y_a,z_a,x_b,y_b,z_b\n1,2,3,4,5,6\n", .detail = "`fields`"},
    {"x,y,z_first,z_last\n1,2,3,4\n", .detail = "`fields`"},
    {"x_utm,y_utm,lon,lat,elev_m\n1,2,3,4,5\n", .detail = "`fields`"},
    {"id,Easting,Northing,Antenna Height\n1,2,3,4\n", .detail = "`fields`"},
    {"t,accel_x,accel_y,accel_z\n1,2,3,4\n", .detail = "`fields`"},
    {"# time range azimuth elevation\n1 2 3 4\n", .detail = "`fields`"},
    {"time range azimuth elevation\n1 2 3 4\n", .detail = "`fields`"},
    {"# alpha,beta,gamma,delta\n1,2,3,4\n", .detail = "`fields`"},
    {"# timestamp tx ty tz qx qy qz qw\n1 2 3 4 0 0 0 1\n", .detail = "`fields`"},
    {"# id a b c\n# made in June\n1 2 3 4\n", .detail = "line 1: the header"},
    {"Point ID Easting Northing Depth\n1 2 3 4\n", .detail = "`fields`"},
    {"# Point ID x y z\n1 2 3 4\n", .detail = "`fields`"},
    {"# northing, easting and elevation are in metres\n1 2 3\n", .detail = "`fields`"},
    {"Y_a1,X_a1,Z_a1\n1,2,3\nX_a1,Y_a1,Z_a1\n4,5,6\n", .detail = "line 3: this header gives column 1"},

    {"0.25 0.50-104.50\n1.50 0.50 -98.75\n", .detail = "line 1"},
    {"-100.25-100.50-104.50\n1.50 0.50 -98.75\n", .detail = "line 1"},
    {"412300.2505213400.500 11.500\n412300.250 213400.500 11.500\n", .detail = "line 1"},
    {"0.25 ****** ******\n1.50 0.50 -98.75\n", .detail = "line 1"},
    {"P1 0.25 0.50-104.50\nP2 1.50 0.50 -98.75\n", .detail = "line 1"},
    {"x y z\n-100.25-100.50-104.50\n1.50 0.50 -98.75\n", .detail = "line 2"},
    {"0.25 0.50-104.50 7 8\n1.50 0.50-108.75 7 8\n", .detail = "line 1: '0.50-104.50'"},
    {"ranges: [1.5, 2.5, 3.5, 4.5, 5.5]\n", .detail = "line 1"},
    {PLY "1,250 2 3\n4 5 6\n", .detail = "decimal_mark=comma"},
};

static const bad_case foreign[] = {
    {"north: 3\nsouth: 0\neast: 4\nwest: 0\nrows: 3\ncols: 4\n" HEIGHTS, .detail = "GRASS"},
    {"NROWS 3\nNCOLS 4\nXLLCORNER 0\nYLLCORNER 0\nCELLSIZE 1\n" HEIGHTS, .detail = "Esri"},
    {"ncols,4,,\nnrows,1,,\ncellsize,1,,\n11,12,13,14\n", .detail = "Esri"},
    {"DSAA\n4 3\n0 3\n0 2\n11 16\n" HEIGHTS, .detail = "Surfer"},
    {"#POINTS\n4\n#ROWS\n3\n#GRID\n" HEIGHTS, .detail = "GXF"},
    {"! made today\n@top HEADER, GRID, 4\n15, -9999, , 4, 1\n3, 4, 0, 3, 0, 2\n0, 0, 0\n@\n" HEIGHTS,
     .detail = "ZMap"},
    {"P2\n4 3\n255\n" HEIGHTS, .detail = "PGM"},
    {SMOOTH_ROW SMOOTH_ROW SMOOTH_ROW, .detail = "raster"},
    {"header: \n  seq: 7\n  stamp: \n    secs: 1\n  frame_id: \"map\"\ndata: [0, 0, 128, 63, 0, 0]\n---\n",
     .detail = "rostopic"},
    {"header:\n  stamp:\n    sec: 1\n  frame_id: map\ndata:\n- 0\n- 128\n---\n", .detail = "rostopic"},
    {"%time,field.header.seq,field.data0,field.data1\n1,2,0,128\n", .detail = "rostopic"},
    {"17,5,map,1,1,x,0,7,1,y,4,7,1,z,8,7,1,False,12,12,0,0,128,63\n", .detail = "rostopic"},
    {"$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\n", .detail = "NMEA"},
};

START_TEST(gives_its_points)
{
    expect_points(&good[_i], strlen(good[_i].body));
}
END_TEST

START_TEST(is_refused_with_the_cause)
{
    expect_refusal(&bad[_i], strlen(bad[_i].body));
}
END_TEST

START_TEST(is_named_as_no_point_list)
{
    reading result;
    read_every_way(&result, input_from(NULL), foreign[_i].body, strlen(foreign[_i].body));
    ck_assert_msg(result.error.status == GM_UNSUPPORTED && strstr(result.error.detail, foreign[_i].detail),
                  "expected '%s', but got '%s'", foreign[_i].detail, result.error.detail);
    free_reading(&result);
}
END_TEST

Suite *test_suite(void)
{
    TCase *cases = tcase_create("headings");
    tcase_set_timeout(cases, 60);
    ADD_TABLE(cases, gives_its_points, good);
    ADD_TABLE(cases, is_refused_with_the_cause, bad);
    ADD_TABLE(cases, is_named_as_no_point_list, foreign);
    Suite *suite = suite_create("headings");
    suite_add_tcase(suite, cases);
    return suite;
}

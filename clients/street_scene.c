/* clients/street_scene.c: writes a made-up street to standard output, for demos and pictures.
 *
 * Two million points of float32 x, y, z and intensity (fields=xyzi), in metres, within
 * bounds=-30,-12,30,12. Every surface is covered evenly, as if scanned from all sides. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { POINTS = 2000000, MAX_SURFACES = 256 };

/* How brightly each material reflects. */
#define ASPHALT 0.1
#define BARK 0.2
#define LEAVES 0.3
#define PAVING 0.4
#define BRICK 0.5
#define METAL 0.7
#define PAINT 0.9

#define KERB 0.15 /* The height of the pavements above the road. */
#define NOISE 0.01

typedef struct {
    double x, y, z;
} vector;

typedef enum { SHEET, TUBE, BALL } shape;

typedef struct {
    shape shape;
    vector origin; /* A sheet's corner, a tube's foot, or a ball's centre. */
    vector u, v;   /* A sheet's sides. */
    double radius, height, area, intensity;
} surface;

typedef struct {
    surface surfaces[MAX_SURFACES];
    int count;
    double area;
} scene;

static void add(scene *street, surface next)
{
    if (street->count == MAX_SURFACES)
        abort();
    street->surfaces[street->count++] = next;
    street->area += next.area;
}

static double length(vector v)
{
    return sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
}

/* u and v are at right angles. */
static void sheet(scene *street, vector corner, vector u, vector v, double intensity)
{
    add(street, (surface){SHEET, corner, u, v, .area = length(u) * length(v), .intensity = intensity});
}

static void flat(scene *street, vector corner, double along, double across, double intensity)
{
    sheet(street, corner, (vector){along, 0, 0}, (vector){0, across, 0}, intensity);
}

/* Four sides and a lid. */
static void box(scene *street, vector corner, vector size, double intensity)
{
    vector along = {size.x, 0, 0}, across = {0, size.y, 0}, up = {0, 0, size.z};
    for (int far = 0; far < 2; far++) {
        sheet(street, (vector){corner.x, corner.y + far * size.y, corner.z}, along, up, intensity);
        sheet(street, (vector){corner.x + far * size.x, corner.y, corner.z}, across, up, intensity);
    }
    flat(street, (vector){corner.x, corner.y, corner.z + size.z}, size.x, size.y, intensity);
}

static void tube(scene *street, vector foot, double radius, double height, double intensity)
{
    add(street, (surface){TUBE, foot, .radius = radius, .height = height, .area = 2 * M_PI * radius * height,
                          .intensity = intensity});
}

static void tree(scene *street, double x, double y, double crown)
{
    tube(street, (vector){x, y, KERB}, 0.15, 2.4, BARK);
    add(street, (surface){BALL,
                          {x, y, 2.2 + crown},
                          .radius = crown,
                          .area = 4 * M_PI * crown * crown,
                          .intensity = LEAVES});
}

static void car(scene *street, double x, double y)
{
    box(street, (vector){x, y, 0.2}, (vector){4.3, 1.8, 0.7}, METAL);
    box(street, (vector){x + 0.9, y + 0.15, 0.9}, (vector){2.3, 1.5, 0.6}, METAL);
}

static void lay_ground(scene *street)
{
    flat(street, (vector){-30, -4.5, 0}, 60, 9, ASPHALT);
    for (int side = -1; side <= 1; side += 2)
        sheet(street, (vector){-30, 4.5 * side, 0}, (vector){60, 0, 0}, (vector){0, 0, KERB}, PAVING);
    flat(street, (vector){-30, 4.5, KERB}, 60, 7, PAVING);
    /* No paving shows under the ramp and its dock, or they would be overhangs. */
    flat(street, (vector){-30, -7.5, KERB}, 60, 3, PAVING);
    flat(street, (vector){-30, -11.5, KERB}, 6, 4, PAVING);
    flat(street, (vector){-9, -11.5, KERB}, 39, 4, PAVING);
    for (int dash = 0; dash < 10; dash++)
        flat(street, (vector){-28.5 + 6 * dash, -0.1, 0.02}, 3, 0.2, PAINT);
}

static void furnish(scene *street)
{
    box(street, (vector){-29.5, 11, KERB}, (vector){34, 0.5, 3.5}, BRICK);
    box(street, (vector){9, 11, KERB}, (vector){20.5, 0.5, 2}, BRICK);
    box(street, (vector){-29.5, -11.5, KERB}, (vector){59, 0.5, 2.5}, BRICK);

    car(street, -25, 2.4);
    car(street, -19, 2.4);
    car(street, 3, 2.4);
    car(street, -9, -4.2);
    car(street, 19, -2.6);
    box(street, (vector){12, 2.1, 0.3}, (vector){6, 2.1, 2.3}, METAL); /* A van. */

    for (int i = 0; i < 4; i++) {
        tree(street, -23 + 15 * i, 7.5, 1.5 + 0.4 * (i % 2));
        tube(street, (vector){-26 + 17 * i, -5.2, KERB}, 0.08, 5, METAL);
    }
    tree(street, 24, -7.8, 1.7);

    /* A ramp up to a loading dock. */
    sheet(street, (vector){-24, -11, KERB}, (vector){10, 0, 1.2}, (vector){0, 3.5, 0}, PAVING);
    flat(street, (vector){-14, -11, KERB + 1.2}, 5, 3.5, PAVING);
    sheet(street, (vector){-14, -7.5, KERB}, (vector){5, 0, 0}, (vector){0, 0, 1.2}, PAVING);
    sheet(street, (vector){-9, -11, KERB}, (vector){0, 3.5, 0}, (vector){0, 0, 1.2}, PAVING);

    /* An overhang: a roof on two posts, with room to walk beneath. */
    flat(street, (vector){2, -11, 2.8}, 10, 4, METAL);
    tube(street, (vector){2.3, -7.3, KERB}, 0.06, 2.8 - KERB, METAL);
    tube(street, (vector){11.7, -7.3, KERB}, 0.06, 2.8 - KERB, METAL);
}

/* The place on a surface for a and b in [0, 1), such that equal areas map to equal areas. */
static vector place_on(const surface *on, double a, double b)
{
    vector at = on->origin;
    if (on->shape == SHEET)
        return (vector){at.x + a * on->u.x + b * on->v.x, at.y + a * on->u.y + b * on->v.y,
                        at.z + a * on->u.z + b * on->v.z};
    double rise = on->shape == TUBE ? b * on->height : (2 * b - 1) * on->radius;
    double reach = on->shape == TUBE ? on->radius : sqrt(on->radius * on->radius - rise * rise);
    return (vector){at.x + reach * cos(2 * M_PI * a), at.y + reach * sin(2 * M_PI * a), at.z + rise};
}

int main(void)
{
    if (isatty(STDOUT_FILENO)) {
        fputs("usage: street_scene > street.bin\n", stderr);
        return EXIT_FAILURE;
    }
    static scene street;
    lay_ground(&street);
    furnish(&street);

    unsigned short seed[3] = {1, 2, 3};
    double covered = 0;
    long written = 0;
    for (int i = 0; i < street.count; i++) {
        const surface *on = &street.surfaces[i];
        covered += on->area;
        for (; written < lround(POINTS * covered / street.area); written++) {
            double a = erand48(seed), b = erand48(seed);
            vector at = place_on(on, a, b);
            float point[4] = {(float)at.x, (float)at.y, (float)(at.z + NOISE * (2 * erand48(seed) - 1)),
                              (float)on->intensity};
            fwrite(point, sizeof point, 1, stdout);
        }
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Uses the C library from C++. usage: library_user POINTS OUTPUT [OPTION...]
// Each line of standard input is a call. Its result is a line of JSON, and a grid's layers go to OUTPUT.
#include <gridmap.h>

#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>

static void report(const gridmap_grid &grid, const char *path)
{
    std::ofstream file(path, std::ios::binary);
    for (size_t i = 0; i < grid.layer_count; i++)
        file.write(reinterpret_cast<const char *>(gridmap_layer(&grid, grid.names[i])),
                   sizeof(float) * grid.width * grid.height);
    std::cout << ",\"shape\":[" << grid.layer_count << ',' << grid.height << ',' << grid.width
              << "],\"origin\":[" << grid.origin[0] << ',' << grid.origin[1]
              << "],\"resolution\":" << grid.resolution << ",\"version\":" << grid.version
              << ",\"binned\":" << grid.binned << ",\"first\":" << std::quoted(grid.names[0]);
}

int main(int count, char **arguments)
{
    std::unique_ptr<gridmap_client, decltype(&gridmap_close)> owner(gridmap_open(nullptr), gridmap_close);
    gridmap_client *client = owner.get();
    if (count < 3 || !client)
        return 2;
    std::stringstream content;
    content << std::ifstream(arguments[1], std::ios::binary).rdbuf();
    const std::string cloud = content.str();
    gridmap_points points = {cloud.data(), cloud.size(), nullptr, 0};
    const char *const *options = arguments + 3;
    const char *const map = "from-c";

    for (std::string call; std::getline(std::cin, call);) {
        gridmap_grid grid = {};
        bool ok = false;
        if (call == "alloc") {
            // Not at the start, so that the offset counts.
            char *memory = static_cast<char *>(gridmap_alloc(client, cloud.size() + 48));
            ok = memory;
            if (ok) {
                cloud.copy(memory + 48, cloud.size());
                points.bytes = memory + 48;
            }
        } else if (call == "rasterize") {
            ok = gridmap_rasterize(client, &points, options, &grid);
        } else if (call == "create") {
            ok = gridmap_map_create(client, map, options);
        } else if (call == "add" || call == "add and read") {
            ok = gridmap_map_add(client, map, &points, nullptr, call == "add" ? nullptr : &grid);
        } else if (call == "cells") {
            ok = gridmap_map_cells(client, map, nullptr, &grid);
        } else if (call == "delete") {
            ok = gridmap_map_delete(client, map);
        }
        std::cout << std::boolalpha << "{\"shared\":" << gridmap_is_shared(client, points.bytes, points.size);
        if (!ok)
            std::cout << ",\"status\":" << gridmap_status(client)
                      << ",\"error\":" << std::quoted(gridmap_error(client));
        else if (grid.layer_count)
            report(grid, arguments[2]);
        std::cout << "}\n" << std::flush;
    }
}

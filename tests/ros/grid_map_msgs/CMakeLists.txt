cmake_minimum_required(VERSION 3.22)
project(grid_map_msgs)
include(../messages.cmake)

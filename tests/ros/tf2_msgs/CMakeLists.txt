cmake_minimum_required(VERSION 3.22)
project(tf2_msgs)
include(../messages.cmake)

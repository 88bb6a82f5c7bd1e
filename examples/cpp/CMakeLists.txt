cmake_minimum_required(VERSION 3.25)
project(largest_spots LANGUAGES CXX)

find_package(biokern 0.1 REQUIRED)

add_executable(largest_spots largest_spots.cpp)
target_link_libraries(largest_spots PRIVATE biokern::io) # biokern::compute is enough for a program without files.

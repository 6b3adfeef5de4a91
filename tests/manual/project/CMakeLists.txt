cmake_minimum_required(VERSION 3.16)
project(app NONE)
enable_testing()
add_test(NAME app COMMAND ${CMAKE_SOURCE_DIR}/app WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})

cmake_minimum_required(VERSION 3.16)
project(examples C)

find_package(hsa-runtime64 1.0 REQUIRED)

add_executable(steal_signal steal_signal.c)
target_link_libraries(steal_signal PRIVATE hsa-runtime64::hsa-runtime64)

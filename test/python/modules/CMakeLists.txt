cmake_minimum_required(VERSION 3.21)
project(caller LANGUAGES C)

find_package(dpex 0.1 REQUIRED)
dpex_add_module(model model.py TARGETS cpu gpu)

add_executable(caller caller.c)
target_compile_options(caller PRIVATE -std=c99 -pedantic -Wall -Wextra -Werror)
target_link_libraries(caller PRIVATE model)

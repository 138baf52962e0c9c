cmake_minimum_required(VERSION 3.29)
project(icekeel VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(ICEKEEL_PROGRAM_DIR ${PROJECT_BINARY_DIR} CACHE PATH "Where to leave the program")
option(ICEKEEL_FUZZ "Link the fuzz targets with libFuzzer" OFF)
option(ICEKEEL_PRECOMPILE "Parse the common headers once; for Clang" OFF)
option(ICEKEEL_BY_FOLDER "Compile each folder as one unit; OFF finds a missing #include" ON)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Werror -Wno-missing-field-initializers
                    -Wno-sign-conversion)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)  # See src/base/mutex.h.
add_link_options(LINKER:--as-needed)

include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)
include(cmake/Clang.cmake)

add_subdirectory(src)
add_subdirectory(tests)
add_subdirectory(bench)
add_subdirectory(examples/embed)
include(cmake/Install.cmake)

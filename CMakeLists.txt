cmake_minimum_required(VERSION 3.22)

file(STRINGS include/pixfeed/status.h version_line REGEX "define PXF_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(pixfeed VERSION ${version} LANGUAGES C)

option(PIXFEED_PYTHON "Build the Python extension" OFF)
option(PIXFEED_TESTS "Build the C tests, the examples and the stand-in CUDA driver" OFF)
option(PIXFEED_FUZZ "With the tests, Clang and PIXFEED_SANITIZE: build the fuzz targets" OFF)
option(PIXFEED_WERROR "Treat warnings as errors" OFF)
set(PIXFEED_CUDA_ARCH "all-major" CACHE STRING "nvcc's -arch, such as sm_90 for a quicker build")
set(PIXFEED_SANITIZE "" CACHE STRING "A value for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/cuda.cmake)
find_package(Threads REQUIRED)

# How all of the project's own C is compiled. A fused multiply-add would change the pixels, and
# tasks hold each routine's parameters as a struct of its own.
add_library(pixfeed_flags INTERFACE)
target_compile_definitions(pixfeed_flags INTERFACE _GNU_SOURCE)
target_include_directories(pixfeed_flags INTERFACE include src)
target_include_directories(pixfeed_flags SYSTEM INTERFACE ${PIXFEED_CUDA_INCLUDES})
target_compile_options(pixfeed_flags INTERFACE
  -ffp-contract=off -fno-strict-aliasing -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
  -Wno-missing-field-initializers $<$<BOOL:${PIXFEED_WERROR}>:-Werror>)
if(PIXFEED_SANITIZE)
  set(sanitize_flags -fsanitize=${PIXFEED_SANITIZE} -fno-sanitize-recover=all)
  target_compile_options(pixfeed_flags INTERFACE ${sanitize_flags} -g -fno-omit-frame-pointer)
  add_link_options(${sanitize_flags})
endif()

# These let loops with square roots and choices be vectorised, and change no result.
set_source_files_properties(src/ops/features/match_cpu.c src/ops/features/sift_cpu.c
  src/ops/draw/paint_edges.c
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/*.cu)
if(PIXFEED_FUZZ)
  # The fuzz targets need only the lower floors, and nothing else is built there.
  foreach(sources host_sources kernel_sources)
    list(FILTER ${sources} INCLUDE REGEX "/src/(base|device|codec|dataset)/")
  endforeach()
endif()
include(cmake/codecs.cmake)
target_compile_definitions(pixfeed_flags INTERFACE ${codec_definitions})
pixfeed_embed_kernels(embedded_kernels ${kernel_sources})

# Nothing reads the floating-point flags, and minding them keeps loops with choices from vectorising.
file(GLOB choosing_sources src/ops/convert/*.c src/ops/format/*.c src/ops/tone/*.c)
set_source_files_properties(${choosing_sources} PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

add_library(pixfeed_objects OBJECT ${host_sources} ${embedded_kernels})
target_link_libraries(pixfeed_objects PRIVATE pixfeed_flags)
target_include_directories(pixfeed_objects SYSTEM PRIVATE ${JPEG_INCLUDE_DIRS} ${codec_includes})
set(system_libraries ${codec_libraries} Threads::Threads ${CMAKE_DL_LIBS} m)
include(cmake/archives.cmake)

# For the project's own programs, which then need no installed pixfeed.
add_library(pixfeed_linked_in INTERFACE)
target_sources(pixfeed_linked_in INTERFACE $<TARGET_OBJECTS:pixfeed_objects>)
target_include_directories(pixfeed_linked_in SYSTEM INTERFACE ${JPEG_INCLUDE_DIRS})
target_link_libraries(pixfeed_linked_in INTERFACE pixfeed_flags
  $<IF:$<BOOL:${PIXFEED_JPEG_ARCHIVE}>,${PIXFEED_JPEG_ARCHIVE},JPEG::JPEG> ${system_libraries})

if(PIXFEED_PYTHON OR SKBUILD)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/libraries.cmake)
endif()
if(PIXFEED_TESTS AND NOT SKBUILD)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

# icekeel_layer(NAME [USES layer...] [PUBLIC library...] [PRIVATE library...])
#
# Makes the folder src/NAME a library. src/ is on no include path: each layer exports a folder that
# holds one link, to itself. So `#include "table/table.h"` compiles only in a layer that USES table.
function(icekeel_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(exported ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${exported})
  file(CREATE_LINK ${folder} ${exported}/${name} SYMBOLIC)

  foreach(used IN LISTS arg_USES)
    if(NOT TARGET icekeel_${used})
      message(FATAL_ERROR "Layer ${name} may use only layers declared before it, and ${used} is not one")
    endif()
  endforeach()
  list(TRANSFORM arg_USES PREPEND icekeel_)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(icekeel_${name} STATIC ${sources})
  target_include_directories(icekeel_${name} PUBLIC ${exported})
  target_link_libraries(icekeel_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  icekeel_compile_by_folder(icekeel_${name})
endfunction()

# Compiles the files of each folder as one unit, since most of a file's cost is the headers and templates that it
# shares with its neighbours. So names that are private to a file must still differ within a folder.
function(icekeel_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ICEKEEL_BY_FOLDER} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

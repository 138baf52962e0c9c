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
  icekeel_precompile(icekeel_${name})
endfunction()

# The lowest layer parses the common headers, and every other target shares the result.
function(icekeel_precompile target)
  if(ICEKEEL_PRECOMPILE AND target STREQUAL icekeel_base)
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.h)
  elseif(ICEKEEL_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM icekeel_base)
  endif()
endfunction()

# clang-tidy spends half its time on the same few headers, so they are parsed once for it. The compiler does not
# get them, and still finds a missing #include.
if(CMAKE_CXX_CLANG_TIDY)
  set(source ${CMAKE_CURRENT_LIST_DIR}/common_headers.h)
  set(parsed ${PROJECT_BINARY_DIR}/common_headers.pch)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  if(${source} IS_NEWER_THAN ${parsed} OR NOT PARSED_WITH STREQUAL CMAKE_PREFIX_PATH)
    separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS_RELEASE}")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
      clang++ -c -x c++-header ${source} -o ${parsed} -std=c++23 ${flags} -DFMT_SHARED -w
              -isystem ${CMAKE_PREFIX_PATH}/include -fpch-instantiate-templates)
    set(PARSED_WITH ${CMAKE_PREFIX_PATH} CACHE INTERNAL "")
  endif()
  list(APPEND CMAKE_CXX_CLANG_TIDY --extra-arg=-include-pch --extra-arg=${parsed}
       --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wthread-safety)
endif()

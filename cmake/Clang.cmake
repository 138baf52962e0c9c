# Clang spends half its time on the same few headers, so they are parsed once for clang-tidy and for the sanitizer
# builds. The release compiler does not get them, and still finds a missing #include.
if(CMAKE_CXX_CLANG_TIDY OR ICEKEEL_PRECOMPILE)
  set(source ${CMAKE_CURRENT_LIST_DIR}/common_headers.h)
  set(parsed ${PROJECT_BINARY_DIR}/common_headers.pch)
  string(TOUPPER ${CMAKE_BUILD_TYPE} type)
  set(settings "${CMAKE_PREFIX_PATH} ${CMAKE_CXX_FLAGS_${type}}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  if(${source} IS_NEWER_THAN ${parsed} OR NOT PARSED_WITH STREQUAL settings)
    separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS_${type}}")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
      clang++ -c -x c++-header ${source} -o ${parsed} -std=c++23 ${flags} -DFMT_SHARED -w
              -isystem ${CMAKE_PREFIX_PATH}/include -fpch-instantiate-templates)
    set(PARSED_WITH ${settings} CACHE INTERNAL "")
  endif()
endif()
if(ICEKEEL_PRECOMPILE)
  add_compile_options("SHELL:-include-pch ${parsed}" -Wno-unknown-warning-option)
endif()
if(CMAKE_CXX_CLANG_TIDY)
  # The headers were parsed at -O2, and some layers are built at -O3.
  list(APPEND CMAKE_CXX_CLANG_TIDY --extra-arg=-O2 --extra-arg=-include-pch --extra-arg=${parsed}
       --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wthread-safety)
endif()

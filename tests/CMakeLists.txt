file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_fuzz.cpp)
foreach(source IN LISTS fuzz_sources)
  get_filename_component(target ${source} NAME_WE)
  if(ICEKEEL_FUZZ)
    add_executable(${target} ${source})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${target} OBJECT ${source})  # So that the linter sees them, and they cannot rot.
  endif()
  target_include_directories(${target} PRIVATE .)
  target_link_libraries(${target} PRIVATE icekeel_lab icekeel_server icekeel_advisor Parquet::parquet_shared)
endforeach()

if(NOT ICEKEEL_FUZZ)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck CONFIG REQUIRED)
  add_library(fault_shim MODULE crash/fault_shim.cpp)
  target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(fault_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${ICEKEEL_PROGRAM_DIR})
  if(CMAKE_CXX_CLANG_TIDY)  # The parsed headers were not made for position-independent code.
    set_target_properties(fault_shim PROPERTIES CXX_CLANG_TIDY "clang-tidy;--quiet")
  endif()

  file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
  add_executable(unit_tests ${unit_sources})
  icekeel_compile_by_folder(unit_tests)
  target_include_directories(unit_tests PRIVATE .)
  target_compile_options(unit_tests PRIVATE -Wno-deprecated-declarations)  # In RapidCheck's templates.
  target_link_libraries(unit_tests PRIVATE icekeel_console icekeel_advisor GTest::gtest_main rapidcheck ZLIB::ZLIB
    Parquet::parquet_shared)
endif()

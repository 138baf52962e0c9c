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
  target_link_libraries(${target} PRIVATE icekeel_lab icekeel_repair icekeel_terminal)
endforeach()

if(NOT ICEKEEL_FUZZ)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck CONFIG REQUIRED)
  file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
  add_executable(unit_tests ${unit_sources})
  target_include_directories(unit_tests PRIVATE .)
  target_compile_options(unit_tests PRIVATE -Wno-deprecated-declarations)  # In RapidCheck's templates.
  target_link_libraries(unit_tests PRIVATE icekeel_repair icekeel_edit icekeel_terminal GTest::gtest_main rapidcheck ZLIB::ZLIB
    Parquet::parquet_shared)
endif()

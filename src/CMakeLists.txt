# The layers, lowest first. docs/architecture.md says what each is for.
icekeel_layer(base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE absl::time simdjson::simdjson ${UTF8PROC_LIBRARY} ${XXHASH_LIBRARY})
icekeel_layer(format USES base
  PRIVATE simdjson::simdjson libdeflate::libdeflate_shared zstd::libzstd_shared Snappy::snappy ZLIB::ZLIB
          roaring::roaring)
icekeel_layer(io USES base
  PRIVATE CURL::libcurl OpenSSL::SSL pugixml::pugixml ${AWS_CORE_LIBRARY} ${AWS_CRT_LIBRARY}
          ${AZURE_LIBRARIES} ${CMAKE_DL_LIBS} $<LINK_ONLY:Arrow::arrow_shared>)
icekeel_layer(catalog USES format io
  PRIVATE SQLite3::SQLite3 yaml-cpp::yaml-cpp ${PQ_LIBRARY} ${THRIFT_LIBRARY})
icekeel_layer(table USES catalog)
icekeel_layer(pages USES io
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared libdeflate::libdeflate_shared zstd::libzstd_shared)
icekeel_layer(rows USES table pages PUBLIC Arrow::arrow_shared PRIVATE Parquet::parquet_shared ${ORC_LIBRARY})
icekeel_layer(query USES rows PRIVATE ${CMAKE_DL_LIBS})
icekeel_layer(input USES rows PRIVATE simdjson::simdjson Parquet::parquet_shared ${ICONV_LIBRARY})
icekeel_layer(policy USES table PRIVATE yaml-cpp::yaml-cpp)
icekeel_layer(analysis USES policy)
icekeel_layer(plan USES analysis)
icekeel_layer(layout USES plan query input)
icekeel_layer(diagnosis USES plan)
icekeel_layer(edit USES query input)
icekeel_layer(replica USES edit)
icekeel_layer(maintain USES plan edit)
icekeel_layer(verify USES maintain)
icekeel_layer(engine USES layout diagnosis replica verify)
icekeel_layer(telemetry USES engine PRIVATE ${OPENTELEMETRY_LIBRARIES})
icekeel_layer(terminal USES layout diagnosis verify)
icekeel_layer(report USES layout diagnosis)
icekeel_layer(lab USES edit)
icekeel_layer(console USES engine lab terminal PRIVATE ftxui::component)
icekeel_layer(advisor USES engine)
icekeel_layer(server USES telemetry report terminal PRIVATE OpenSSL::SSL)
icekeel_layer(cli USES server console advisor PRIVATE CLI11::CLI11)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # It takes a source file that a folder's unit includes for a header.
  target_compile_options(icekeel_format PRIVATE -Wno-subobject-linkage)
  target_compile_options(icekeel_rows PRIVATE -Wno-subobject-linkage)
  # At -O2, GCC vectorises only loops whose length it knows.
  target_compile_options(icekeel_pages PRIVATE $<$<CONFIG:Release>:-O3>)
  target_compile_options(icekeel_rows PRIVATE $<$<CONFIG:Release>:-O3>)
endif()
set_property(SOURCE cli/program.cpp table/write/summary.cpp
  PROPERTY COMPILE_DEFINITIONS ICEKEEL_VERSION="${PROJECT_VERSION}")

add_executable(icekeel main.cpp)
target_link_libraries(icekeel PRIVATE icekeel_cli)
# The libraries must find these in the program. See io/http/curl_defaults.cpp.
target_link_options(icekeel PRIVATE LINKER:--export-dynamic-symbol=curl_easy_init,--export-dynamic-symbol=curl_easy_reset)
set_target_properties(icekeel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${ICEKEEL_PROGRAM_DIR})

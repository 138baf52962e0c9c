add_executable(fix_table fix_table.cpp)
target_link_libraries(fix_table PRIVATE icekeel_engine)
set_target_properties(fix_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${ICEKEEL_PROGRAM_DIR})

add_executable(inflate_floor inflate_floor.cpp)
target_link_libraries(inflate_floor PRIVATE libdeflate::libdeflate_shared Threads::Threads)
add_executable(scale_table scale_table.cpp)
target_link_libraries(scale_table PRIVATE icekeel_edit)

add_executable(inflate_floor inflate_floor.cpp)
target_link_libraries(inflate_floor PRIVATE libdeflate::libdeflate_shared Threads::Threads)

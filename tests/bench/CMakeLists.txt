add_executable(replay_rings replay_rings.c)
target_link_libraries(replay_rings PRIVATE collector)

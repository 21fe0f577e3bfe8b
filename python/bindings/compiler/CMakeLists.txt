dpex_add_extension(compiler Module.cpp)
target_link_libraries(dpex-python-compiler PRIVATE dpex-compiler)

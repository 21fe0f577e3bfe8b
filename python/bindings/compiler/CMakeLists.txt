dpex_add_extension(compiler Job.cpp Module.cpp)
target_link_libraries(dpex-python-compiler PRIVATE dpex-compiler Python::NumPy)

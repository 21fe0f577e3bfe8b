add_executable(dpex-opt dpex-opt.cpp)
target_link_libraries(dpex-opt PRIVATE dpex-compiler dpex-mlir)

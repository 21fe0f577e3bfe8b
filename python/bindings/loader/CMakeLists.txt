dpex_add_extension(loader Module.cpp)
target_include_directories(dpex-python-loader SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dpex-python-loader PRIVATE dpex-abi LLVM)

find_package(Catch2 3 REQUIRED)

add_executable(dpex-compiler-tests AnalysisTest.cpp CompilerTest.cpp ProverTest.cpp)
target_link_libraries(dpex-compiler-tests PRIVATE dpex-compiler dpex-mlir Catch2::Catch2WithMain)
add_test(NAME compiler COMMAND dpex-compiler-tests)

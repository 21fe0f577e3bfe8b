dpex_add_extension(runtime
  Arguments.cpp
  Arrays.cpp
  Cache.cpp
  Devices.cpp
  Dispatcher.cpp
  Errors.cpp
  Extension.cpp
  Guards.cpp
  Leaf.cpp
  Libraries.cpp
  LoadedModule.cpp
  PythonRoutines.cpp
  Results.cpp
  Specialization.cpp
  Transfers.cpp
  Usm.cpp)
target_link_libraries(dpex-python-runtime PRIVATE dpex-runtime Python::NumPy)

# hsapy, under the package and target names of AMD's runtime.
if(NOT TARGET hsa-runtime64::hsa-runtime64)
  get_filename_component(_hsapy_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(hsa-runtime64::hsa-runtime64 SHARED IMPORTED)
  set_target_properties(hsa-runtime64::hsa-runtime64 PROPERTIES
    IMPORTED_LOCATION "${_hsapy_prefix}/lib/libhsa-runtime64.so.1"
    IMPORTED_SONAME libhsa-runtime64.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_hsapy_prefix}/include;${_hsapy_prefix}/include/hsa")
  unset(_hsapy_prefix)
endif()

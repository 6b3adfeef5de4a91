from native_types cimport ArrayFields, Launch, Wait

cdef class Slot:
    cdef int kind, offset, size, dimensions
    cdef bint contiguous, written
    cdef long long least, most
    cdef object type, dtype
    cdef bint fill(self, object argument, char *kernarg) except -1
    cdef bint fill_array(self, ArrayFields *array, char *place) noexcept

cdef class Channel:
    cdef object owner
    cdef size_t queue, signal
    cdef unsigned long long slice_ns
    cdef Launch launch
    cdef Wait wait
    cdef object run(self, char *packet)

cdef class Form:
    cdef list slots, watches, idle
    cdef tuple captured
    cdef dict templates
    cdef object template
    cpdef bint holds(self) except -1
    cdef bint fill(self, tuple arguments, bytes template, char *packet) except -1

cdef class Launcher:
    cdef public list _recent
    cdef Form find(self, tuple arguments, object grid, object group, object context, char *packet)

cdef bint is_extent(object given) noexcept

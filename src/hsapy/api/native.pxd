cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(object number, int *overflow) except? -1

ctypedef unsigned int (*Launch)(size_t queue, const char *packet, unsigned long long wait_ns) noexcept nogil
ctypedef unsigned int (*Wait)(size_t queue, size_t signal, unsigned long long wait_ns) noexcept nogil

# The start of NumPy's array object, which is part of NumPy's binary interface.
cdef struct ArrayFields:
    char *data
    int dimensions
    Py_ssize_t *shape
    Py_ssize_t *strides
    void *base
    void *dtype
    int flags

# A packet, and KERNARG_LIMIT bytes of arguments that are aligned to 16.
cdef union Room:
    char bytes[4160]
    long double alignment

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

cdef bint is_extent(object given) noexcept

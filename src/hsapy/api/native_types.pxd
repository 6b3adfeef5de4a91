cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(object number, int *overflow) except? -1
    void *PyDict_GetItem(object mapping, object key)
    object PyObject_CallNoArgs(object function)

ctypedef unsigned int (*Launch)(size_t queue, const char *packet, unsigned long long wait_ns) noexcept nogil
ctypedef unsigned int (*Wait)(size_t queue, size_t signal, unsigned long long wait_ns) noexcept nogil
ctypedef size_t (*Lend)(unsigned long long kernel_object, const size_t *bounds, size_t count) noexcept nogil
ctypedef unsigned int (*EndLoan)(size_t loan) noexcept nogil
ctypedef long long (*SignalWait)(size_t signal, int condition, long long value, unsigned long long wait_ns, int hint) noexcept nogil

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

# The start and the end of as many arrays as those arguments can point to.
cdef struct Bounds:
    size_t words[1024]

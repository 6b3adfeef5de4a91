from native_types cimport ArrayFields, EndLoan, Launch, Lend, SignalWait, Wait

cdef class Slot:
    cdef int kind, offset, size, dimensions
    cdef bint contiguous, written
    cdef long long least, most
    cdef public object type, reach
    cdef object dtype
    cdef bint fill(self, object argument, char *kernarg) except -1
    cdef bint fill_array(self, ArrayFields *array, char *place) noexcept

cdef class Channel:
    cdef readonly object owner
    cdef bint taken
    cdef size_t queue, signal
    cdef unsigned long long slice_ns
    cdef Launch launch
    cdef Wait wait
    cpdef bint take(self) noexcept
    cdef object run(self, char *packet)

cdef class Port:
    cdef size_t queue
    cdef Launch launch
    cdef SignalWait signal_wait

cdef class Lender:
    cdef Lend begin_loan
    cdef EndLoan end_loan
    cdef object array_type, findings
    cpdef size_t lend(self, unsigned long long kernel_object, object arguments) except 0
    cpdef object end(self, unsigned long long kernel_object, size_t loan)
    cdef object run(self, Channel channel, char *packet, tuple lent)

cdef class Watch:
    cdef object holder, name, value
    cdef bint is_key
    cdef bint holds(self) except -1

cdef class Form:
    cdef list slots, watches, channels
    cdef tuple captured
    cdef dict templates
    cdef readonly Lender lender
    cdef readonly bint lends
    cdef object template, context, last_grid, last_group, last_template
    cdef bytes template_for(self, object grid, object group)
    cpdef bint holds(self) except -1
    cdef bint fill(self, tuple arguments, bytes template, char *packet) except -1

cdef class Launcher:
    cdef public list _recent
    cdef Form find(self, tuple arguments, object grid, object group, object context, char *packet)

cdef object item(object mapping, object key, object default)
cdef bint is_extent(object given) noexcept

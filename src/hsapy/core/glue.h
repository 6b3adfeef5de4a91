/* The little that Python's syntax cannot say. c.pyi gives the types. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <libgen.h>
#include <linux/futex.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define atomic_load(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define atomic_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define atomic_swap(place, value) __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST)
#define atomic_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_SEQ_CST)
#define atomic_and(place, value) __atomic_fetch_and(place, value, __ATOMIC_SEQ_CST)
#define atomic_or(place, value) __atomic_fetch_or(place, value, __ATOMIC_SEQ_CST)
#define atomic_xor(place, value) __atomic_fetch_xor(place, value, __ATOMIC_SEQ_CST)
#define atomic_cas(place, expected, value) __sync_val_compare_and_swap(place, expected, value)
#define count_ones(bits) __builtin_popcountll(bits)
#define count_low_zeros(bits) ((uint64_t)__builtin_ctzll(bits))
#define call(function, ...) ((uint64_t (*)(uint64_t, ...))(function))(__VA_ARGS__)
#define send_with_pointer(thread, number, pointer) pthread_sigqueue(thread, number, (union sigval){.sival_ptr = pointer})
#ifdef __x86_64__
#define cpu_relax() __builtin_ia32_pause()
#define prefetch(place) __asm__("prefetchw %0" ::"m"(*(char *)(place)))
#define stream_16_bytes(to, source) __asm__ volatile("movups %1, %%xmm0; movntps %%xmm0, %0" \
    : "=m"(*(char(*)[16])(to)) : "m"(*(char(*)[16])(source)) : "xmm0")
#define end_streaming() __builtin_ia32_sfence()
#define read_float_state() __builtin_ia32_stmxcsr()
#define write_float_state(state) __builtin_ia32_ldmxcsr(state)
#define is_default_float_state(state) ((state) >> 6 == 0x7E)
#else
#define cpu_relax() __asm__ volatile("yield")
#define prefetch(place) __builtin_prefetch(place, 1)
#define stream_16_bytes(to, source) __builtin_memcpy(to, source, 16)
#define end_streaming() ((void)0)
#define read_float_state() ({ uint64_t state; __asm__ volatile("mrs %0, fpcr" : "=r"(state)); state; })
#define write_float_state(state) ((void)(state))
#define is_default_float_state(state) ((state) == 0)
#endif

extern char exported_names[];
extern void *exported_addresses[];
extern const int64_t exported_count;
extern void *api_tables[];
void reset_api_tables(void);

// Tests whose kernels fault, under GoogleTest or, with -DCATCH2, Catch2. The last has a fault of the host's own.
#ifdef CATCH2
#include <catch2/catch.hpp>
#define TEST(suite, name) TEST_CASE(#name)
#define EXPECT_EQ(a, b) REQUIRE(a == b)
#else
#include <gtest/gtest.h>
#endif
#undef CHECK
#include "hsa_setup.h"
#include <hsa_ext_amd.h>

static const int MEMORY_FAULT = HSA_STATUS_ERROR_MEMORY_FAULT;

static void note_status(hsa_status_t status, hsa_queue_t *, void *signal) {
    hsa_signal_store_release(*(hsa_signal_t *)signal, status);
}

static int status_after_fault(bool listening) {
    CHECK(hsa_init());
    static hsa_agent_t agent = find_kernel_agent();
    static hsa_executable_t code = load_brig(agent, read_file(getenv("STRAY_BRIG")));
    hsa_kernel_dispatch_packet_t packet = dispatch_of(code, agent, "&stray");
    packet.kernarg_address = allocate(agent, 8);
    hsa_signal_t status = create_signal(0);
    hsa_queue_t *queue;
    CHECK(hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, listening ? note_status : NULL, &status, 0, 0, &queue));
    submit(queue, &packet);
    return hsa_signal_wait_acquire(status, HSA_SIGNAL_CONDITION_NE, 0, 3000000000, HSA_WAIT_STATE_BLOCKED);
}

TEST(Faults, first) { EXPECT_EQ(status_after_fault(true), MEMORY_FAULT); }
TEST(Faults, second) { EXPECT_EQ(status_after_fault(true), MEMORY_FAULT); }
#ifndef CATCH2
TEST(Faults, unheard) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(status_after_fault(false), testing::KilledBySignal(SIGABRT), "in kernel &stray");
}
#endif
TEST(Faults, on_the_host) { *(volatile int *)32 = 1; }

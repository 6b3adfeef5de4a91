"""Estimates pi on two queues: one throws darts, and the other counts each batch as soon as it is ready."""

import numpy as np

import hsapy

BATCHES, DARTS = 8, 1 << 16


def scramble(bits):
    for _ in range(3):
        bits = (bits ^ bits >> 16) * 0x45D9F3B
    return bits


@hsapy.kernel
def throw(darts, seed):
    i = hsapy.global_id(0)
    x = scramble(np.uint32(seed + i))
    darts[i] = x / 2**32, scramble(x) / 2**32


@hsapy.kernel
def count(darts, hits):
    x, y = darts[hsapy.global_id(0)]
    in_this_wave = hsapy.wave_sum(x * x + y * y < 1)
    if hsapy.lane_id() == 0:
        hsapy.atomic_add(hits, 0, in_this_wave)


if __name__ == "__main__":
    agent, hits = hsapy.agent(), np.zeros(1, np.int64)
    with agent.queue() as throwing, agent.queue(priority="high") as counting:
        for batch in range(BATCHES):
            darts = np.empty((DARTS, 2), np.float32)
            thrown = throwing.launch(throw, darts, batch * DARTS, grid=DARTS)
            counting.launch(count, darts, hits, grid=DARTS, after=thrown)
    print(f"pi is about {4 * hits[0] / (BATCHES * DARTS):.2f}")

/* Prints a name, a tab, and the median time of one round of a statement, in seconds. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SAMPLES = 21 };

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static inline int compare_times(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static inline void report(const char *name, double time) {
    printf("%s\t%g\n", name, time);
    fflush(stdout);
}

static inline void report_median(const char *name, double *times) {
    qsort(times, SAMPLES, sizeof *times, compare_times);
    report(name, times[SAMPLES / 2]);
}

/* A sample is as many rounds as fill 2 ms. One round does `count` of the thing named. */
#define TIME_EACH(name, count, ...)                                                      \
    do {                                                                                 \
        double times[SAMPLES];                                                           \
        long rounds = 1;                                                                 \
        for (int sample = 0; sample < SAMPLES;) {                                        \
            double start = now();                                                        \
            for (long round = 0; round < rounds; round++) { __VA_ARGS__; }               \
            double taken = now() - start;                                                \
            if (taken < 2e-3 && !sample) rounds *= 2;                                    \
            else times[sample++] = taken / rounds / (count);                             \
        }                                                                                \
        report_median(name, times);                                                      \
    } while (0)
#define TIME(name, ...) TIME_EACH(name, 1, __VA_ARGS__)

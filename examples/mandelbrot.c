/* Draws the Mandelbrot set with an HSAIL kernel, checks every pixel against plain C, and times both. */
#include "hsa_setup.h"

enum { SIDE = 1500, LIMIT = 256, COLUMNS = 72, ROWS = 24, LEAST_RUNS = 10 };
static const float SCALE = 2.5f / SIDE;
static const double TIMING_SECONDS = 2; /* Long enough for the kernel to be optimised in the background. */

struct arguments {
    uint32_t *steps;
    float scale;
    uint32_t limit;
};

static uint32_t escape_steps(int column, int row) {
    float point_x = column * SCALE - 2.0f, point_y = row * SCALE - 1.25f, x = 0, y = 0;
    uint32_t steps = 0;
    for (; steps < LIMIT && x * x + y * y <= 4.0f; steps++) {
        float next_x = x * x - y * y + point_x;
        y = x * y * 2 + point_y;
        x = next_x;
    }
    return steps;
}

static void draw(const uint32_t *steps) {
    for (int row = 0; row <= ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            uint32_t count = steps[row * (SIDE - 1) / ROWS * SIDE + column * SIDE / COLUMNS];
            putchar(count == LIMIT ? '#' : count > 12 ? '+' : count > 5 ? '.' : ' ');
        }
        putchar('\n');
    }
}

int main(int count, char **words) {
    void *brig = read_file(count > 1 ? words[1] : NULL);
    CHECK(hsa_init());
    hsa_agent_t agent = find_kernel_agent();
    hsa_queue_t *queue = create_queue(agent);
    struct arguments *arguments = allocate(agent, sizeof *arguments);
    *arguments = (struct arguments){allocate(agent, SIDE * SIDE * sizeof(uint32_t)), SCALE, LIMIT};

    hsa_kernel_dispatch_packet_t packet = dispatch_of(load_brig(agent, brig), agent, "&escape_steps");
    packet.setup = 2;
    packet.grid_size_x = packet.grid_size_y = SIDE;
    packet.workgroup_size_x = 64;
    packet.workgroup_size_y = 4;
    packet.kernarg_address = arguments;
    packet.completion_signal = create_signal(1);

    double best = 1e9;
    double end = seconds() + TIMING_SECONDS;
    for (int runs = 0; runs < LEAST_RUNS || seconds() < end; runs++) {
        double start = seconds();
        run(queue, &packet);
        double taken = seconds() - start;
        best = taken < best ? taken : best;
    }

    int wrong = 0;
    double start = seconds();
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++)
        wrong += arguments->steps[pixel] != escape_steps(pixel % SIDE, pixel / SIDE);
    double plain = seconds() - start;

    draw(arguments->steps);
    printf("%d of %d pixels equal plain C's.\n", SIDE * SIDE - wrong, SIDE * SIDE);
    printf("The kernel took %.1f ms at best; plain C on one core took %.1f ms, %.1f times as long.\n", best * 1e3,
           plain * 1e3, plain / best);
    CHECK(hsa_shut_down());
    return wrong != 0;
}

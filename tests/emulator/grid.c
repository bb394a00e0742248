/* A thread runs until it ends or must wait, and then the next one does. So a missing barrier always shows:
 * thread 0 reads shared memory before any other has written it. */
#include "tests/emulator/grid.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

constexpr size_t STACK_BYTES = 256 << 10;
constexpr size_t GUARD_BYTES = 64 << 10;

struct barrier {
    unsigned arrival_count, generation;
};

/* swapcontext makes two system calls for the signal mask. The compiler's own jumps save three words. */
typedef void *jump_buffer[5];

static struct {
    jump_buffer resume_point;
    bool is_created, is_finished;
    unsigned long long shuffled_value;
} fibers[MAX_BLOCK_SIZE];

static struct launch {
    const struct emulated_kernel *kernel;
    void *const *parameters;
    jump_buffer scheduler;
    unsigned thread_index;
    bool has_progressed; /* in this round of the block's threads */
    struct barrier block_barrier, warp_barriers[MAX_BLOCK_SIZE / EMULATED_WARP_SIZE];
    volatile CUresult result;
} launch;

/* Other fibers run within such a function. gcc would infer from its body which memory and registers it keeps.
 */
#if __has_c_attribute(gnu::noipa)
#define SWITCHES_FIBERS [[gnu::noipa]]
#else
#define SWITCHES_FIBERS [[gnu::noinline]]
#endif

/* __builtin_longjmp may not share a function with __builtin_setjmp. */
[[noreturn]] SWITCHES_FIBERS static void jump_to(jump_buffer destination)
{
    __builtin_longjmp(destination, 1);
}

SWITCHES_FIBERS static void yield_to_scheduler(void)
{
    if (!__builtin_setjmp(fibers[launch.thread_index].resume_point))
        jump_to(launch.scheduler);
}

/* Even the last thread to arrive yields, so that threads leave a barrier in the order of their indices. */
static void wait_at_barrier(struct barrier *barrier, unsigned thread_count)
{
    const unsigned generation = barrier->generation;
    launch.has_progressed = true;
    if (++barrier->arrival_count == thread_count)
        *barrier = (struct barrier){.generation = generation + 1};
    do
        yield_to_scheduler();
    while (barrier->generation == generation);
}

static void synchronize_block(void)
{
    wait_at_barrier(&launch.block_barrier, launch.kernel->thread->block_size.x);
}

static unsigned long long shuffle(unsigned mask, unsigned long long value, unsigned source_lane)
{
    const unsigned index = launch.thread_index;
    const unsigned lane = index % EMULATED_WARP_SIZE;
    struct barrier *barrier = &launch.warp_barriers[index / EMULATED_WARP_SIZE];
    if (!(mask >> lane & 1) || !(mask >> source_lane & 1))
        __builtin_trap();
    fibers[index].shuffled_value = value;
    wait_at_barrier(barrier, (unsigned)__builtin_popcount(mask));
    value = fibers[index - lane + source_lane].shuffled_value;
    wait_at_barrier(barrier, (unsigned)__builtin_popcount(mask));
    return value;
}

/* A fiber serves the thread of its index in every block of every launch. */
static void run_fiber(void)
{
    for (;;) {
        launch.kernel->run_thread(launch.parameters);
        fibers[launch.thread_index].is_finished = launch.has_progressed = true;
        yield_to_scheduler();
    }
}

[[noreturn]] static void create_fiber(void)
{
    char *stack =
        mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t context;
    if (stack != MAP_FAILED && mprotect(stack, GUARD_BYTES, PROT_NONE) == 0 && getcontext(&context) == 0) {
        context.uc_stack = (stack_t){.ss_sp = stack + GUARD_BYTES, .ss_size = STACK_BYTES};
        context.uc_link = nullptr;
        makecontext(&context, run_fiber, 0);
        fibers[launch.thread_index].is_created = true;
        setcontext(&context);
    }
    abort();
}

SWITCHES_FIBERS static void resume_thread(unsigned index)
{
    launch.kernel->thread->thread_index.x = launch.thread_index = index;
    if (__builtin_setjmp(launch.scheduler))
        return;
    if (fibers[launch.thread_index].is_created)
        jump_to(fibers[launch.thread_index].resume_point);
    create_fiber();
}

static void run_block(unsigned block_size)
{
    const struct emulated_kernel *kernel = launch.kernel;
    memset(kernel->shared_begin, 0xff, (size_t)(kernel->shared_end - kernel->shared_begin));
    for (unsigned i = 0; i < block_size; i++)
        fibers[i].is_finished = false;
    for (unsigned running_count = block_size; running_count > 0 && launch.result == CUDA_SUCCESS;) {
        launch.has_progressed = false;
        for (unsigned i = 0; i < block_size && launch.result == CUDA_SUCCESS; i++)
            if (!fibers[i].is_finished) {
                resume_thread(i);
                running_count -= fibers[i].is_finished;
            }
        if (!launch.has_progressed && launch.result == CUDA_SUCCESS)
            launch.result = CUDA_ERROR_LAUNCH_FAILED;
    }
}

static void handle_fault(int signal_number)
{
    launch.result = signal_number == SIGSEGV ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_ILLEGAL_INSTRUCTION;
    jump_to(launch.scheduler);
}

CUresult run_grid(const struct emulated_kernel *kernel, void *const *parameters, unsigned grid_size,
                  unsigned block_size)
{
    /* A trap is SIGILL on x86-64 and SIGTRAP on Arm. */
    static const int fault_signals[] = {SIGSEGV, SIGILL, SIGTRAP};
    struct sigaction previous_actions[3];
    const struct sigaction action = {.sa_handler = handle_fault, .sa_flags = SA_NODEFER};
    for (int i = 0; i < 3; i++)
        sigaction(fault_signals[i], &action, &previous_actions[i]);

    launch = (struct launch){.kernel = kernel, .parameters = parameters};
    *kernel->thread = (struct emulated_thread){.block_size = {block_size, 1, 1},
                                               .grid_size = {grid_size, 1, 1},
                                               .synchronize_block = synchronize_block,
                                               .shuffle = shuffle};
    for (unsigned block = 0; block < grid_size && launch.result == CUDA_SUCCESS; block++) {
        kernel->thread->block_index.x = block;
        run_block(block_size);
    }
    /* After an error some fibers are inside the kernel, and are abandoned. */
    if (launch.result != CUDA_SUCCESS)
        memset(fibers, 0, sizeof fibers);

    for (int i = 0; i < 3; i++)
        sigaction(fault_signals[i], &previous_actions[i], nullptr);
    return launch.result;
}

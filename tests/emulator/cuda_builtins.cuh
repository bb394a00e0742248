/* As much of CUDA C++ as the kernels use, for the host's compiler. It follows kernel_abi.h and precedes a
 * kernel's source, which ends with EMULATED_EXPORT. A trap is the emulator's illegal instruction. */

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
/* Blocks run one at a time. The driver fills the section with NaN before each. */
#define __shared__ static __attribute__((section("emulated_shared")))

static emulated_thread emulated_self;
__shared__ __attribute__((used)) char emulated_section_anchor;
extern "C" char __start_emulated_shared[], __stop_emulated_shared[];

#define threadIdx emulated_self.thread_index
#define blockIdx emulated_self.block_index
#define blockDim emulated_self.block_size
#define gridDim emulated_self.grid_size

#define EMULATED_VECTORS(name, type)                                                                         \
    struct alignas(2 * sizeof(type)) name##2                                                                 \
    {                                                                                                        \
        type x, y;                                                                                           \
    };                                                                                                       \
    struct alignas(4 * sizeof(type) < 16 ? 4 * sizeof(type) : 16) name##4                                    \
    {                                                                                                        \
        type x, y, z, w;                                                                                     \
    };

EMULATED_VECTORS(short, short)
EMULATED_VECTORS(int, int)
EMULATED_VECTORS(uint, unsigned)
EMULATED_VECTORS(float, float)
EMULATED_VECTORS(double, double)

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
    return {x, y, z, w};
}

#define EMULATED_FUNCTION(name)                                                                              \
    inline float name(float x)                                                                               \
    {                                                                                                        \
        return __builtin_##name##f(x);                                                                       \
    }                                                                                                        \
    inline double name(double x)                                                                             \
    {                                                                                                        \
        return __builtin_##name(x);                                                                          \
    }

EMULATED_FUNCTION(fabs)
EMULATED_FUNCTION(sqrt)
EMULATED_FUNCTION(log)

inline float __uint_as_float(unsigned word)
{
    return __builtin_bit_cast(float, word);
}

inline double __hiloint2double(int high, int low)
{
    return __builtin_bit_cast(double, (unsigned long long)(unsigned)high << 32 | (unsigned)low);
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((unsigned long long)a * b >> 32);
}

template <class T> inline T __ldg(const T *address)
{
    return *address;
}

typedef unsigned long long cudaTextureObject_t;

/* As on a GPU, an index outside the texture reads zeros. */
template <class T> inline T tex1Dfetch(cudaTextureObject_t handle, int index)
{
    const emulated_texture *texture = (const emulated_texture *)handle;
    if (sizeof(T) != texture->texel_bytes)
        __builtin_trap();
    return (unsigned)index < texture->texel_count ? ((const T *)texture->data)[index] : T{};
}

static inline void __syncthreads()
{
    emulated_self.synchronize_block();
}

template <class T> static inline T __shfl_sync(unsigned mask, T value, int source_lane)
{
    unsigned long long word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    word = emulated_self.shuffle(mask, word, (unsigned)source_lane % EMULATED_WARP_SIZE);
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

template <class T> static inline T __shfl_xor_sync(unsigned mask, T value, int lane_mask)
{
    return __shfl_sync(mask, value, (int)threadIdx.x ^ lane_mask);
}

template <class T> static inline T __shfl_down_sync(unsigned mask, T value, unsigned distance)
{
    const unsigned lane = threadIdx.x % EMULATED_WARP_SIZE;
    return __shfl_sync(mask, value, (int)(lane + distance < EMULATED_WARP_SIZE ? lane + distance : lane));
}

template <class T> constexpr emulated_parameter_kind emulated_kind = EMULATED_VALUE;
template <class T> constexpr emulated_parameter_kind emulated_kind<T *> = EMULATED_POINTER;
template <> constexpr emulated_parameter_kind emulated_kind<cudaTextureObject_t> = EMULATED_TEXTURE;

template <auto entry> struct emulated_call;

/* The arguments of a braced call are evaluated in order. */
template <class... P, void (*entry)(P...)> struct emulated_call<entry> {
    emulated_call(P... arguments)
    {
        entry(arguments...);
    }

    static void run_thread(void *const *parameters)
    {
        const auto take_next = [&parameters] { return *parameters++; };
        emulated_call{*(P *)take_next()...};
    }

    static constexpr emulated_kernel description = {sizeof...(P),
                                                    {{emulated_kind<P>, sizeof(P)}...},
                                                    run_thread,
                                                    &emulated_self,
                                                    __start_emulated_shared,
                                                    __stop_emulated_shared};
};

#define EMULATED_EXPORT(entry)                                                                               \
    extern "C" __attribute__((visibility("default"))) const struct emulated_kernel emulated_kernel =         \
        emulated_call<entry>::description;

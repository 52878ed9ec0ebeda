// Barriers, warp operations and atomics.

void __syncthreads() { return __gridfold::barrier(); }
int __syncthreads_count(int holds) { return __gridfold::barrier_count((bool)holds); }
int __syncthreads_and(int holds) { return __gridfold::barrier_and((bool)holds); }
int __syncthreads_or(int holds) { return __gridfold::barrier_or((bool)holds); }
void __threadfence() { return __gridfold::fence(); }
void __threadfence_block() { return __gridfold::fence(); }
void __threadfence_system() { return __gridfold::fence(); }

// A launch starts only once the one before it in its stream has ended.
void cudaGridDependencySynchronize() {}
void cudaTriggerProgrammaticLaunchCompletion() {}

unsigned __lane() { return __gridfold::lane(); }
unsigned __activemask() { return __gridfold::ballot(__gridfold::active_lanes(), true); }
void __syncwarp(unsigned mask = 0xffffffff) { return __gridfold::warp_sync(mask); }

// The forms without `_sync` are from before CUDA 9, and take the lanes that are on the same path.
#define VOTE(R, name)                                                                       \
    R __##name##_sync(unsigned mask, int holds) { return __gridfold::name(mask, (bool)holds); } \
    R __##name(int holds) { return __gridfold::name(__gridfold::active_lanes(), (bool)holds); }
VOTE(unsigned, ballot) VOTE(int, any) VOTE(int, all)
#undef VOTE
int __uni_sync(unsigned mask, int holds) { return __all_sync(mask, holds) | !__any_sync(mask, holds); }

// A narrow integer is promoted, as it is by CUDA's overloads.
template <class T> using __shuffled = std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, int, T>;
#define SHUFFLE(name, builtin, Lane)                                                        \
    template <class T> __shuffled<T> name##_sync(unsigned mask, T value, Lane lane, int width = 32) { \
        return __gridfold::builtin(mask, (__shuffled<T>)value, lane, width);                \
    }                                                                                       \
    template <class T> __shuffled<T> name(T value, Lane lane, int width = 32) {             \
        return name##_sync(__gridfold::active_lanes(), value, lane, width);                 \
    }
SHUFFLE(__shfl, shuffle, int)
SHUFFLE(__shfl_up, shuffle_up, unsigned)
SHUFFLE(__shfl_down, shuffle_down, unsigned)
SHUFFLE(__shfl_xor, shuffle_xor, int)
#undef SHUFFLE

// Combines the values of the members, lowest lane first.
template <class T, class Op> T __fold_lanes(unsigned mask, T value, Op op) {
    unsigned rest = __ballot_sync(mask, true);
    T total = __gridfold::shuffle(mask, value, __ffs(rest) - 1, 32);
    for (rest &= rest - 1; rest != 0; rest &= rest - 1) {
        total = op(total, __gridfold::shuffle(mask, value, __ffs(rest) - 1, 32));
    }
    return total;
}

#define REDUCE(name, T, combined)                                                           \
    T __reduce_##name##_sync(unsigned mask, T value) {                                      \
        auto op = [](T a, T b) { return combined; };                                        \
        if (__ballot_sync(mask, true) != 0xffffffff) return __fold_lanes(mask, value, op);  \
        for (int step = 16; step > 0; step /= 2) value = op(value, __shfl_xor_sync(mask, value, step)); \
        return value;                                                                       \
    }
REDUCE(add, int, a + b) REDUCE(min, int, min(a, b)) REDUCE(max, int, max(a, b))
REDUCE(add, unsigned, a + b) REDUCE(min, unsigned, min(a, b)) REDUCE(max, unsigned, max(a, b))
REDUCE(and, unsigned, a & b) REDUCE(or, unsigned, a | b) REDUCE(xor, unsigned, a ^ b)
#undef REDUCE

template <class T> unsigned __match_any_sync(unsigned mask, T value) {
    typedef std::conditional_t<sizeof(T) <= 4, unsigned, __u64> Bits;
    Bits bits = __gridfold::bitcast<Bits>((__shuffled<T>)value);
    unsigned same = 0;
    for (unsigned rest = __ballot_sync(mask, true); rest != 0; rest &= rest - 1) {
        if (__shfl_sync(mask, bits, __ffs(rest) - 1) == bits) same |= rest & -rest;
    }
    return same;
}
template <class T> unsigned __match_all_sync(unsigned mask, T value, int* all_same) {
    unsigned present = __ballot_sync(mask, true);
    *all_same = __match_any_sync(mask, value) == present;
    return *all_same ? mask : 0;
}

// Every scope is the device's.
#define SCOPED(name, builtin, T) T name(T* address, T value) { return __gridfold::builtin(address, value); }
#define ATOMIC(name, builtin, T) SCOPED(name, builtin, T) SCOPED(name##_block, builtin, T) SCOPED(name##_system, builtin, T)
#define INTEGERS(name, builtin) ATOMIC(name, builtin, int) ATOMIC(name, builtin, unsigned) ATOMIC(name, builtin, __u64) ATOMIC(name, builtin, __i64)
INTEGERS(atomicAdd, atomic_add) ATOMIC(atomicAdd, atomic_add, float) ATOMIC(atomicAdd, atomic_add, double)
INTEGERS(atomicExch, atomic_swap) ATOMIC(atomicExch, atomic_swap, float)
INTEGERS(atomicSub, atomic_sub) INTEGERS(atomicMin, atomic_min) INTEGERS(atomicMax, atomic_max)
INTEGERS(atomicAnd, atomic_and) INTEGERS(atomicOr, atomic_or) INTEGERS(atomicXor, atomic_xor)
ATOMIC(atomicInc, atomic_inc, unsigned) ATOMIC(atomicDec, atomic_dec, unsigned)
#undef SCOPED
#define SCOPED(name, builtin, T) T name(T* address, T expected, T value) { return __gridfold::builtin(address, expected, value); }
ATOMIC(atomicCAS, atomic_cas, int) ATOMIC(atomicCAS, atomic_cas, unsigned) ATOMIC(atomicCAS, atomic_cas, __u64)
#undef SCOPED
#undef ATOMIC
#undef INTEGERS

// Each element is added atomically, but not the whole.
float2 atomicAdd(float2* to, float2 v) { return {atomicAdd(&to->x, v.x), atomicAdd(&to->y, v.y)}; }
float4 atomicAdd(float4* to, float4 v) {
    return {atomicAdd(&to->x, v.x), atomicAdd(&to->y, v.y), atomicAdd(&to->z, v.z), atomicAdd(&to->w, v.w)};
}

// Replaces a 32-bit value with `change` of it, atomically.
template <class T, class Change> T __atomic_word(T* address, Change change) {
    unsigned* word = (unsigned*)address;
    unsigned seen = __gridfold::atomic_load(word), expected;
    do {
        expected = seen;
        seen = atomicCAS(word, expected, __gridfold::bitcast<unsigned>(change(__gridfold::bitcast<T>(expected))));
    } while (seen != expected);
    return __gridfold::bitcast<T>(seen);
}

// The same for a 16-bit value, through the word that holds it.
template <class T, class Change> T __atomic_half_word(T* address, Change change) {
    int upper = (size_t)address / 2 % 2, shift = 16 * upper;
    unsigned old = __atomic_word((unsigned*)(address - upper), [=](unsigned word) {
        unsigned part = __gridfold::bitcast<ushort>(change(__gridfold::bitcast<T>((ushort)(word >> shift))));
        return word & ~(0xffffu << shift) | part << shift;
    });
    return __gridfold::bitcast<T>((ushort)(old >> shift));
}
ushort atomicCAS(ushort* address, ushort expected, ushort value) {
    return __atomic_half_word(address, [=](ushort old) { return old == expected ? value : old; });
}

// From libcu++. An order stronger than relaxed is a fence on either side.
namespace std {
enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire,
    memory_order_release, memory_order_acq_rel, memory_order_seq_cst
};
}
namespace cuda {
namespace std = ::std;
using std::memory_order_relaxed;
using std::memory_order_acquire;
using std::memory_order_release;
using std::memory_order_acq_rel;
using std::memory_order_seq_cst;
enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block };

#define ORDERED(name, operation)                                                            \
    T name(T value, std::memory_order order = memory_order_seq_cst) const {                 \
        fence(order);                                                                       \
        T old = __gridfold::operation(place, value);                                        \
        fence(order);                                                                       \
        return old;                                                                         \
    }
template <class T, thread_scope = thread_scope_system> struct atomic_ref {
    T* place;

    explicit atomic_ref(T& object) : place(&object) {
        static_assert(std::is_arithmetic_v<T> && sizeof(T) >= 4, "an atomic must be a number of 32 or 64 bits");
    }
    static void fence(std::memory_order order) {
        if (order != memory_order_relaxed) __threadfence();
    }
    ORDERED(exchange, atomic_swap) ORDERED(store, atomic_swap)
    ORDERED(fetch_add, atomic_add) ORDERED(fetch_sub, atomic_sub)
    ORDERED(fetch_min, atomic_min) ORDERED(fetch_max, atomic_max)
    ORDERED(fetch_and, atomic_and) ORDERED(fetch_or, atomic_or) ORDERED(fetch_xor, atomic_xor)
    T load(std::memory_order order = memory_order_seq_cst) const {
        fence(order);
        T value = __gridfold::atomic_load(place);
        fence(order);
        return value;
    }
};
#undef ORDERED
}

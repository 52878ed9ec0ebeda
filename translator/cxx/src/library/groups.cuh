// Cooperative groups: blocks, tiles of up to a warp, coalesced lanes, and the grid's coordinates.

namespace cooperative_groups {

struct thread_block {
    static void sync() { return __syncthreads(); }
    static unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
    static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned size() { return num_threads(); }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};
thread_block this_thread_block() { return {}; }

struct grid_group {
    static void sync() {
        return __gridfold::refuse("grid-wide synchronisation is not supported", "split the kernel into two launches here");
    }
    static __u64 block_rank() { return ((__u64)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static __u64 num_blocks() { return (__u64)gridDim.x * gridDim.y * gridDim.z; }
    static __u64 thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
    static __u64 num_threads() { return num_blocks() * thread_block::size(); }
    static __u64 size() { return num_threads(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
};
grid_group this_grid() { return {}; }

template <unsigned N, class Parent = void> struct thread_block_tile {
    // The number of threads in the group that was partitioned.
    unsigned parent_size;

    template <class Other> thread_block_tile(const thread_block_tile<N, Other>& other) : parent_size(other.parent_size) {}
    explicit thread_block_tile(unsigned parent_size) : parent_size(parent_size) {
        if constexpr (N > 32 || N == 0 || (N & N - 1) != 0) {
            __gridfold::refuse("a tile must be a power of two, up to a warp", "use the block, or tiles of 32 threads");
        }
    }

    static constexpr unsigned size() { return N; }
    static constexpr unsigned num_threads() { return N; }
    static unsigned thread_rank() { return __lane() % N; }
    static unsigned first_lane() { return N == 32 ? 0 : __lane() / N * N; }
    static unsigned mask() { return N == 32 ? 0xffffffff : 0xffffffff >> (32 - N) << first_lane(); }
    unsigned meta_group_size() const { return (parent_size + N - 1) / N; }
    unsigned meta_group_rank() const { return (parent_size > 32 ? thread_block::thread_rank() : __lane() % parent_size) / N; }

    static void sync() { return __syncwarp(mask()); }
    static int any(int holds) { return __any_sync(mask(), holds); }
    static int all(int holds) { return __all_sync(mask(), holds); }
    static unsigned ballot(int holds) { return __ballot_sync(mask(), holds) >> first_lane(); }
    template <class T> static T shfl(T value, int rank) { return __gridfold::shuffle(mask(), value, rank, N); }
    template <class T> static T shfl_up(T value, unsigned by) { return __gridfold::shuffle_up(mask(), value, by, N); }
    template <class T> static T shfl_down(T value, unsigned by) { return __gridfold::shuffle_down(mask(), value, by, N); }
    template <class T> static T shfl_xor(T value, unsigned bits) { return __gridfold::shuffle_xor(mask(), value, bits, N); }
    template <class T> static unsigned match_any(T value) { return __match_any_sync(mask(), value) >> first_lane(); }
};
template <unsigned N, class Parent> thread_block_tile<N, Parent> tiled_partition(const Parent& parent) {
    return thread_block_tile<N, Parent>(parent.size());
}

// Any set of a warp's lanes.
struct coalesced_group {
    unsigned lanes;

    unsigned mask() const { return lanes; }
    unsigned size() const { return __popc(lanes); }
    unsigned num_threads() const { return size(); }
    unsigned thread_rank() const { return __popc(lanes & (1u << __lane()) - 1); }
    void sync() const { return __syncwarp(lanes); }
    int any(int holds) const { return __any_sync(lanes, holds); }
    int all(int holds) const { return __all_sync(lanes, holds); }
    unsigned ballot(int holds) const { return __reduce_or_sync(lanes, (holds ? 1u : 0u) << thread_rank()); }
    template <class T> T shfl(T value, unsigned rank) const {
        unsigned rest = lanes;
        for (unsigned i = 0; i < rank % size(); i++) rest &= rest - 1;
        return __gridfold::shuffle(lanes, value, __ffs(rest) - 1, 32);
    }
    template <class T> T shfl_up(T value, unsigned by) const { return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0)); }
    template <class T> T shfl_down(T value, unsigned by) const { return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0)); }
};
coalesced_group coalesced_threads() { return {__activemask()}; }
template <class Group> coalesced_group labeled_partition(const Group& group, int label) { return {__match_any_sync(group.mask(), label)}; }
template <class Group> coalesced_group binary_partition(const Group& group, bool side) {
    return {__ballot_sync(group.mask(), true) & (__ballot_sync(group.mask(), side) ^ (side ? 0 : 0xffffffff))};
}

// A block, or some lanes of a warp.
struct thread_group {
    bool is_block;
    coalesced_group part;

    thread_group(thread_block) : is_block(true), part() {}
    thread_group(coalesced_group part) : is_block(false), part(part) {}
    template <unsigned N, class Parent> thread_group(thread_block_tile<N, Parent> tile) : is_block(false), part{tile.mask()} {}

    __u64 size() const { return is_block ? thread_block::size() : part.size(); }
    __u64 num_threads() const { return size(); }
    __u64 thread_rank() const { return is_block ? thread_block::thread_rank() : part.thread_rank(); }
    void sync() const {
        if (is_block) __syncthreads();
        else part.sync();
    }
};
thread_group tiled_partition(const thread_block&, unsigned size) {
    return coalesced_group{0xffffffff >> (32 - size) << __lane() / size * size};
}
template <unsigned N, class Parent> thread_group tiled_partition(const thread_block_tile<N, Parent>&, unsigned size) {
    return tiled_partition(thread_block(), size);
}
thread_block_tile<1> this_thread() { return thread_block_tile<1>(1); }

template <class Group> void sync(const Group& group) { return group.sync(); }
template <class Group> void synchronize(const Group& group) { return group.sync(); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group& group) { return group.size(); }

#define FUNCTOR(name, value) template <class T> struct name { T operator()(T a, T b) const { return value; } };
FUNCTOR(plus, a + b) FUNCTOR(less, b < a ? b : a) FUNCTOR(greater, a < b ? b : a)
FUNCTOR(bit_and, a & b) FUNCTOR(bit_or, a | b) FUNCTOR(bit_xor, a ^ b)
#undef FUNCTOR

template <unsigned N, class Parent, class T, class Op> T reduce(const thread_block_tile<N, Parent>& tile, T value, Op op) {
    for (unsigned step = N / 2; step > 0; step /= 2) value = op(value, tile.shfl_xor(value, step));
    return value;
}

// As in CUDA, the later value is the first operand. That shows where `op` does not commute.
template <class Group, class T, class Op = plus<T>> T inclusive_scan(const Group& group, T value, Op op = {}) {
    for (unsigned step = 1; step < group.size(); step *= 2) {
        T before = group.shfl_up(value, step);
        if (group.thread_rank() >= step) value = op(value, before);
    }
    return value;
}
template <class T, class Op> T reduce(const coalesced_group& group, T value, Op op) {
    if (group.size() == 32) return reduce(thread_block_tile<32>(32), value, op);
    return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}
template <class Group, class T, class Op = plus<T>> T exclusive_scan(const Group& group, T value, Op op = {}) {
    T before = group.shfl_up(inclusive_scan(group, value, op), 1);
    return group.thread_rank() == 0 ? T() : before;
}
}

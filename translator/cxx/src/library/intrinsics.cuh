// Intrinsics on one thread's values: bits, unfused arithmetic, and loads with cache hints.

typedef long long __i64;
typedef unsigned long long __u64;

int __float_as_int(float x) { return __gridfold::bitcast<int>(x); }
unsigned __float_as_uint(float x) { return __gridfold::bitcast<unsigned>(x); }
float __int_as_float(int x) { return __gridfold::bitcast<float>(x); }
float __uint_as_float(unsigned x) { return __gridfold::bitcast<float>(x); }
__i64 __double_as_longlong(double x) { return __gridfold::bitcast<__i64>(x); }
double __longlong_as_double(__i64 x) { return __gridfold::bitcast<double>(x); }
int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
int __double2loint(double x) { return __double_as_longlong(x); }
double __hiloint2double(int high, int low) { return __longlong_as_double((__i64)high << 32 | (unsigned)low); }

int __popc(unsigned x) { return __gridfold::count_ones(x); }
int __popcll(__u64 x) { return __gridfold::count_ones(x); }
int __clz(int x) { return __gridfold::leading_zeros(x); }
int __clzll(__i64 x) { return __gridfold::leading_zeros(x); }
int __ffs(int x) { return (__gridfold::trailing_zeros(x) + 1) % 33; }
int __ffsll(__i64 x) { return (__gridfold::trailing_zeros(x) + 1) % 65; }
unsigned __brev(unsigned x) { return __gridfold::reverse_bits(x); }
__u64 __brevll(__u64 x) { return __gridfold::reverse_bits(x); }
int __mulhi(int x, int y) { return __gridfold::mul_high(x, y); }
unsigned __umulhi(unsigned x, unsigned y) { return __gridfold::mul_high(x, y); }
__i64 __mul64hi(__i64 x, __i64 y) { return __gridfold::mul_high(x, y); }
__u64 __umul64hi(__u64 x, __u64 y) { return __gridfold::mul_high(x, y); }
int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
unsigned __sad(int x, int y, unsigned z) { return (x > y ? x - y : y - x) + z; }
unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x > y ? x - y : y - x) + z; }
int __hadd(int x, int y) { return ((__i64)x + y) >> 1; }
int __rhadd(int x, int y) { return ((__i64)x + y + 1) >> 1; }
unsigned __uhadd(unsigned x, unsigned y) { return ((__u64)x + y) >> 1; }
unsigned __urhadd(unsigned x, unsigned y) { return ((__u64)x + y + 1) >> 1; }

__u64 __joined(unsigned low, unsigned high) { return (__u64)high << 32 | low; }
unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return __joined(low, high) << (by & 31) >> 32; }
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return __joined(low, high) >> (by & 31); }
unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return __joined(low, high) << min(by, 32u) >> 32; }
unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return __joined(low, high) >> min(by, 32u); }
unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
    unsigned result = 0;
    for (int i = 0; i < 4; i++) result |= (__joined(x, y) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

// These are never fused with their neighbours, so each is a fused operation that changes nothing.
#define ROUNDED(T, f)                                                                       \
    T __##f##add_rn(T x, T y) { return __gridfold::mul_add(x, (T)1, y); }                   \
    T __##f##sub_rn(T x, T y) { return __gridfold::mul_add(x, (T)1, -y); }                  \
    T __##f##mul_rn(T x, T y) { return __gridfold::mul_add(x, y, (T)-0.0); }                \
    T __##f##div_rn(T x, T y) { return x / y; }                                             \
    T __##f##rcp_rn(T x) { return 1 / x; }                                                  \
    T __##f##sqrt_rn(T x) { return sqrt(x); }
ROUNDED(float, f) ROUNDED(double, d)
#undef ROUNDED
float __fmaf_ieee_rn(float x, float y, float z) { return fma(x, y, z); }
float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }

#define LOAD(name) template <class T> T name(const T* address) { return *address; }
#define STORE(name) template <class T> void name(T* address, std::decay_t<T> value) { return *address = value; }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu)
STORE(__stwb) STORE(__stcg) STORE(__stcs) STORE(__stwt)
#undef LOAD
#undef STORE
template <class T> T __ldcv(const T* address) { return *(const volatile T*)address; }

void __trap() { return __gridfold::trap("the kernel called `__trap()`"); }
void __nanosleep(unsigned) {}

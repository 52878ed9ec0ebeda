// <cuda_fp16.h> and <cuda_bf16.h>. The scalar types and their operators are built in.

// `a * b + c`, exact enough to be rounded to a half type as if only once.
double __fused(__half a, __half b, __half c) { return fma((double)a, (double)b, (double)c); }
double __fused(__nv_bfloat16 a, __nv_bfloat16 b, __nv_bfloat16 c) {
    double product = (double)a * (double)b, sum = product + (double)c, part = sum - product;
    double lost = (product - (sum - part)) + ((double)c - part);
    __i64 bits = __double_as_longlong(sum);
    bool is_inexact = lost < 0 || lost > 0;
    return __longlong_as_double(is_inexact ? bits - ((lost < 0) != (sum < 0)) | 1 : bits);
}

#define BOTH(H2, name, value) H2 name(H2 a, H2 b) { return {value(a.x, b.x), value(a.y, b.y)}; }
#define ARITHMETIC(H, H2, name, op)                                                         \
    H __h##name(H a, H b) { return a op b; }                                                \
    H __h##name##_rn(H a, H b) { return a op b; }                                           \
    H __h##name##_sat(H a, H b) { return __saturatef(a op b); }                             \
    BOTH(H2, __h##name##2, __h##name)                                                       \
    BOTH(H2, __h##name##2_rn, __h##name)                                                    \
    BOTH(H2, __h##name##2_sat, __h##name##_sat)                                             \
    BOTH(H2, operator op, __h##name)                                                        \
    H2 operator op##=(H2& a, H2 b) { return a = a op b; }
#define COMPARISON(H, H2, name, holds)                                                      \
    bool __h##name(H a, H b) { return holds; }                                              \
    bool __hb##name##2(H2 a, H2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }   \
    unsigned __h##name##2_mask(H2 a, H2 b) { return 0xffffu * __h##name(a.x, b.x) | 0xffff0000 * __h##name(a.y, b.y); } \
    BOTH(H2, __h##name##2, (H)__h##name)
// A comparison, and the form of its opposite that holds for NaN.
#define UNORDERED(H, H2, name, opposite, holds) COMPARISON(H, H2, name, holds) COMPARISON(H, H2, opposite##u, !(holds))
#define FUSED(H2, form)                                                                     \
    H2 __hfma2##form(H2 a, H2 b, H2 c) { return {__hfma##form(a.x, b.x, c.x), __hfma##form(a.y, b.y, c.y)}; }
#define FUNCTION(H, H2, name)                                                               \
    H h##name(H x) { return name##f(x); }                                                   \
    H2 h2##name(H2 a) { return {h##name(a.x), h##name(a.y)}; }

#define HALF(H, H2, h)                                                                      \
    struct H##_raw {                                                                        \
        ushort x;                                                                           \
        operator H() const { return __gridfold::bitcast<H>(x); }                            \
    };                                                                                      \
    struct alignas(4) H2 { H x, y; };                                                       \
    float __##h##2float(H x) { return x; }                                                  \
    H __float2##h(float x) { return x; }                                                    \
    H __double2##h(double x) { return x; }                                                  \
    short __##h##_as_short(H x) { return __gridfold::bitcast<short>(x); }                   \
    ushort __##h##_as_ushort(H x) { return __gridfold::bitcast<ushort>(x); }                \
    H __short_as_##h(short x) { return __gridfold::bitcast<H>(x); }                         \
    H __ushort_as_##h(ushort x) { return __gridfold::bitcast<H>(x); }                       \
    H2 make_##h##2(H x, H y) { return {x, y}; }                                             \
    H2 __halves2##h##2(H x, H y) { return {x, y}; }                                         \
    H2 __floats2##h##2_rn(float x, float y) { return {x, y}; }                              \
    H2 __float2##h##2_rn(float x) { return {x, x}; }                                        \
    H2 __float22##h##2_rn(float2 a) { return {a.x, a.y}; }                                  \
    H2 __##h##2##h##2(H x) { return {x, x}; }                                               \
    float2 __##h##22float2(H2 a) { return {a.x, a.y}; }                                     \
    H __low2##h(H2 a) { return a.x; }                                                       \
    H __high2##h(H2 a) { return a.y; }                                                      \
    H2 __low2##h##2(H2 a) { return {a.x, a.x}; }                                            \
    H2 __high2##h##2(H2 a) { return {a.y, a.y}; }                                           \
    H2 __lows2##h##2(H2 a, H2 b) { return {a.x, b.x}; }                                     \
    H2 __highs2##h##2(H2 a, H2 b) { return {a.y, b.y}; }                                    \
    H2 __lowhigh2highlow(H2 a) { return {a.y, a.x}; }                                       \
    float __low2float(H2 a) { return a.x; }                                                 \
    float __high2float(H2 a) { return a.y; }                                                \
    ARITHMETIC(H, H2, add, +) ARITHMETIC(H, H2, sub, -)                                     \
    ARITHMETIC(H, H2, mul, *) ARITHMETIC(H, H2, div, /)                                     \
    BOTH(H2, __h2div, __hdiv)                                                               \
    H __hfma(H a, H b, H c) { return __fused(a, b, c); }                                    \
    H2 operator+(H2 a) { return a; }                                                        \
    H __hneg(H x) { return -x; }                                                            \
    H __habs(H x) { return __gridfold::abs(x); }                                            \
    H __hmin(H a, H b) { return __gridfold::min(a, b); }                                    \
    H __hmax(H a, H b) { return __gridfold::max(a, b); }                                    \
    H2 __hneg2(H2 a) { return {-a.x, -a.y}; }                                               \
    H2 operator-(H2 a) { return {-a.x, -a.y}; }                                             \
    H2 __habs2(H2 a) { return {__habs(a.x), __habs(a.y)}; }                                 \
    BOTH(H2, __hmin2, __hmin) BOTH(H2, __hmax2, __hmax)                                     \
    UNORDERED(H, H2, eq, ne, a == b) UNORDERED(H, H2, ne, eq, a < b || a > b)               \
    UNORDERED(H, H2, lt, ge, a < b) UNORDERED(H, H2, le, gt, a <= b)                        \
    UNORDERED(H, H2, gt, le, a > b) UNORDERED(H, H2, ge, lt, a >= b)                        \
    bool operator==(H2 a, H2 b) { return __hbeq2(a, b); }                                   \
    bool operator!=(H2 a, H2 b) { return __hbneu2(a, b); }                                  \
    bool operator<(H2 a, H2 b) { return __hblt2(a, b); }                                    \
    bool operator<=(H2 a, H2 b) { return __hble2(a, b); }                                   \
    bool operator>(H2 a, H2 b) { return __hbgt2(a, b); }                                    \
    bool operator>=(H2 a, H2 b) { return __hbge2(a, b); }                                   \
    H __hmin_nan(H a, H b) { return a != a || b != b ? a + b : __hmin(a, b); }              \
    H __hmax_nan(H a, H b) { return a != a || b != b ? a + b : __hmax(a, b); }              \
    BOTH(H2, __hmin2_nan, __hmin_nan) BOTH(H2, __hmax2_nan, __hmax_nan)                     \
    H __hfma_sat(H a, H b, H c) { return __saturatef(__hfma(a, b, c)); }                    \
    H __hfma_relu(H a, H b, H c) { return __hmax_nan(__hfma(a, b, c), 0); }                 \
    FUSED(H2, ) FUSED(H2, _sat) FUSED(H2, _relu)                                            \
    H2 __hcmadd(H2 a, H2 b, H2 c) { return __hfma2({-a.y, a.y}, {b.y, b.x}, __hfma2({a.x, a.x}, b, c)); } \
    H2 __hisnan2(H2 a) { return __hneu2(a, a); }                                            \
    bool __hisnan(H x) { return isnan((float)x); }                                          \
    int __hisinf(H x) { return isinf((float)x) ? copysignf(1, x) : 0; }                     \
    H hrcp(H x) { return 1 / (float)x; }                                                    \
    H2 h2rcp(H2 a) { return {hrcp(a.x), hrcp(a.y)}; }                                       \
    FUNCTION(H, H2, sqrt) FUNCTION(H, H2, rsqrt) FUNCTION(H, H2, exp) FUNCTION(H, H2, exp2) \
    FUNCTION(H, H2, log) FUNCTION(H, H2, log2) FUNCTION(H, H2, log10) FUNCTION(H, H2, sin)  \
    FUNCTION(H, H2, cos) FUNCTION(H, H2, tanh) FUNCTION(H, H2, floor) FUNCTION(H, H2, ceil) \
    FUNCTION(H, H2, trunc) FUNCTION(H, H2, rint) FUNCTION(H, H2, exp10)                     \
    H atomicAdd(H* address, H value) {                                                      \
        return __atomic_half_word(address, [=](H old) { return old + value; });             \
    }                                                                                       \
    H2 atomicAdd(H2* address, H2 value) {                                                   \
        return __atomic_word(address, [=](H2 old) { return old + value; });                 \
    }

HALF(__half, __half2, half)
HALF(__nv_bfloat16, __nv_bfloat162, bfloat16)

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#undef HALF
#undef UNORDERED
#undef FUNCTION
#undef FUSED
#undef COMPARISON
#undef ARITHMETIC
#undef BOTH

// <math.h>, with CUDA's additions. As in C++, an integer argument counts as a `double`.

#define PROMOTES(R, name)                                                                   \
    template <class T, class = std::enable_if_t<std::is_integral_v<T>>>                     \
    R name(T x) { return name((double)x); }
#define PROMOTES_BOTH(name)                                                                 \
    template <class A, class B, class = __numbers<A, B>>                                    \
    double name(A x, B y) { return name((double)x, (double)y); }
#define UNARY(name, value)                                                                  \
    float name##f(float x) { return value; }                                                \
    float name(float x) { return value; }                                                   \
    double name(double x) { return value; }                                                 \
    PROMOTES(double, name)
#define BINARY(name, value)                                                                 \
    float name##f(float x, float y) { return value; }                                       \
    float name(float x, float y) { return value; }                                          \
    double name(double x, double y) { return value; }                                       \
    PROMOTES_BOTH(name)
#define DIRECT(name, builtin) UNARY(name, __gridfold::builtin(x))
#define EITHER(definition) definition(float, f) definition(float, ) definition(double, )

template <class A, class B>
using __numbers = std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>>;

namespace __c {
DIRECT(fabs, abs) DIRECT(sqrt, sqrt) DIRECT(rsqrt, rsqrt) DIRECT(cbrt, cbrt)
DIRECT(floor, floor) DIRECT(ceil, ceil) DIRECT(trunc, trunc) DIRECT(round, round)
DIRECT(rint, round_ties_even) DIRECT(nearbyint, round_ties_even)
DIRECT(exp, exp) DIRECT(exp2, exp2) DIRECT(expm1, exp_m1)
DIRECT(log, ln) DIRECT(log2, log2) DIRECT(log10, log10) DIRECT(log1p, ln_1p)
DIRECT(sin, sin) DIRECT(cos, cos) DIRECT(tan, tan)
DIRECT(asin, asin) DIRECT(acos, acos) DIRECT(atan, atan)
DIRECT(sinh, sinh) DIRECT(cosh, cosh) DIRECT(tanh, tanh)
DIRECT(asinh, asinh) DIRECT(acosh, acosh) DIRECT(atanh, atanh)
DIRECT(erf, erf) DIRECT(erfc, erfc)

BINARY(fmin, __gridfold::min(x, y))
BINARY(fmax, __gridfold::max(x, y))
BINARY(pow, __gridfold::powf(x, y))
BINARY(atan2, __gridfold::atan2(x, y))
BINARY(hypot, __gridfold::hypot(x, y))
BINARY(copysign, __gridfold::copysign(x, y))
BINARY(fmod, __gridfold::remainder(x, y))
BINARY(fdim, x <= y ? 0 : x - y)
BINARY(rhypot, 1 / hypot((double)x, (double)y))

// Reduces exactly to within a quarter turn, so that whole and half turns give exact results.
double __sinpi(double x, double quarter_turns) {
    double reduced = fmod(x, 2.0), quadrant = rint(2 * reduced);
    double angle = (reduced - quadrant / 2) * M_PI;
    int turn = (int)(quadrant + quarter_turns);
    double value = turn & 1 ? cos(angle) : sin(angle);
    return turn & 2 ? 0 - value : value;
}
UNARY(sinpi, x - trunc(x) == 0 ? 0 * x : __sinpi(x, 0))
UNARY(cospi, __sinpi(x, 1))
UNARY(exp10, pow(10.0, (double)x))
UNARY(rcbrt, 1 / cbrt((double)x))

// In the tail, `erfc` magnifies the rounding error of its argument, so that is taken out again.
double __normcdf(double x) {
    double scaled = x * -M_SQRT1_2, lost = __gridfold::mul_add(x, -M_SQRT1_2, -scaled) + x * 4.833646656726457e-17;
    return erfc(scaled) / 2 * (scaled > 1 && scaled < 30 ? 1 - 2 * scaled * lost : 1);
}
UNARY(normcdf, __normcdf(x))

#define OTHERS(T, f)                                                                        \
    T fma##f(T x, T y, T z) { return __gridfold::mul_add(x, y, z); }                        \
    long lrint##f(T x) { return rint(x); }                                                  \
    long lround##f(T x) { return round(x); }                                                \
    long long llrint##f(T x) { return rint(x); }                                            \
    long long llround##f(T x) { return round(x); }                                          \
    void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }           \
    void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }     \
    T norm3d##f(T x, T y, T z) { return hypot(hypot((double)x, (double)y), (double)z); }    \
    T rnorm3d##f(T x, T y, T z) { return 1 / hypot(hypot((double)x, (double)y), (double)z); } \
    T norm4d##f(T x, T y, T z, T w) { return hypot(hypot((double)x, (double)y), hypot((double)z, (double)w)); } \
    T rnorm4d##f(T x, T y, T z, T w) { return 1 / hypot(hypot((double)x, (double)y), hypot((double)z, (double)w)); } \
    T logb##f(T x) { return x == 0 ? -INFINITY : isfinite(x) ? __exponent(x) : x * x; }     \
    int ilogb##f(T x) { return x == 0 || isnan(x) ? INT_MIN : isinf(x) ? INT_MAX : __exponent(x); } \
    T ldexp##f(T x, int exponent) { return __scale(x, exponent); }                          \
    T scalbn##f(T x, int exponent) { return __scale(x, exponent); }                         \
    T frexp##f(T x, int* exponent) { return __split(x, exponent); }                         \
    T modf##f(T x, T* whole) {                                                              \
        *whole = trunc(x);                                                                  \
        return copysign(isinf(x) ? 0 : x - *whole, x);                                      \
    }                                                                                       \
    T remainder##f(T x, T y) {                                                              \
        T size = fabs(y), rest = fmod(fabs(x), 2 * size);                                   \
        if (rest > size - rest) rest = rest - size >= size - (rest - size) ? rest - size - size : rest - size; \
        return signbit(x) ? -rest : rest;                                                   \
    }

#define CLASSIFY(name, builtin)                                                             \
    bool name(float x) { return __gridfold::builtin(x); }                                   \
    bool name(double x) { return __gridfold::builtin(x); }                                  \
    PROMOTES(bool, name)
CLASSIFY(isnan, is_nan) CLASSIFY(isinf, is_infinite) CLASSIFY(isfinite, is_finite)
CLASSIFY(signbit, is_negative)
int __isnanf(float x) { return isnan(x); }
int __isinff(float x) { return isinf(x); }
int __isnan(double x) { return isnan(x); }
int __isinf(double x) { return isinf(x); }

double __power_of_two(int exponent) { return __gridfold::bitcast<double>((long)(exponent + 1023) << 52); }
// The steps before the last are exact, so a subnormal result is rounded once.
double __scale(double x, int exponent) {
    for (int i = 0; i < 2; i++) {
        int step = exponent > 1023 ? 1023 : exponent < -1022 ? -969 : 0;
        x *= __power_of_two(step);
        exponent -= step;
    }
    return x * __power_of_two(__gridfold::max(-1022, __gridfold::min(exponent, 1023)));
}
double __split(double x, int* exponent) {
    *exponent = 0;
    if (x == 0 || !isfinite(x)) return x;
    bool is_subnormal = fabs(x) < DBL_MIN;
    long bits = __gridfold::bitcast<long>(is_subnormal ? x * 0x1p64 : x);
    *exponent = (bits >> 52 & 0x7ff) - 1022 - 64 * is_subnormal;
    return __gridfold::bitcast<double>(bits & ~(0x7ffL << 52) | 1022L << 52);
}
int __exponent(double x) {
    int exponent;
    __split(x, &exponent);
    return exponent - 1;
}
EITHER(OTHERS)
PROMOTES(long, lrint) PROMOTES(long, lround) PROMOTES(long long, llrint) PROMOTES(long long, llround)
PROMOTES(double, logb) PROMOTES(int, ilogb) PROMOTES_BOTH(remainder)
template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
double ldexp(T x, int exponent) { return __scale(x, exponent); }
template <class A, class B, class C, class = __numbers<A, B>>
double fma(A x, B y, C z) { return fma((double)x, (double)y, (double)z); }

#define NEXT(name, T, Bits)                                                                 \
    T name(T x, T toward) {                                                                 \
        if (isnan(x) || isnan(toward)) return x + toward;                                   \
        if (x == toward) return toward;                                                     \
        if (x == 0) return copysign(__gridfold::bitcast<T>((Bits)1), toward);               \
        return __gridfold::bitcast<T>(__gridfold::bitcast<Bits>(x) + ((x < toward) == (x > 0) ? 1 : -1)); \
    }
NEXT(nextafterf, float, int) NEXT(nextafter, float, int) NEXT(nextafter, double, long)
PROMOTES_BOTH(nextafter)

// The special functions are for `float` only, and get their accuracy by working in `double`.

// Stirling's series, once the recurrence has raised the argument to 12. For x > 0.
double __log_gamma(double x) {
    double product = 1;
    for (; x < 12; x += 1) product *= x;
    double r = 1 / (x * x);
    double series = (1. / 12 - r * (1. / 360 - r * (1. / 1260 - r * (1. / 1680 - r / 1188)))) / x;
    return (x - 0.5) * log(x) - x + log(2 * M_PI) / 2 + series - log(product);
}
float lgammaf(float x) {
    if (x == 1 || x == 2) return 0;
    if (isinf(x)) return INFINITY;
    return x > 0 ? __log_gamma(x) : log(M_PI / fabs(sinpi((double)x))) - __log_gamma(1.0 - x);
}
float tgammaf(float x) {
    if (x > 0) return x > 40 ? INFINITY : exp(__log_gamma(x));
    if (x == floor(x)) return x == 0 ? 1 / x : __gridfold::bitcast<float>(0x7fc00000);
    return M_PI / sinpi((double)x) * exp(-__log_gamma(1.0 - x));
}

// Newton's method on log(erfc), which is concave, so it falls steadily to the root.
double __inverse_erfc(double y) {
    double tail = y > 1 ? 2 - y : y, x = sqrt(-log(tail));
    for (int i = 0; i < 7 && tail > 0 && tail < 1; i++) x += log(erfc(x) / tail) * erfc(x) * exp(x * x) / M_2_SQRTPI;
    return y > 1 ? -x : fabs(x);
}
float erfcinvf(float y) { return __inverse_erfc(y); }
float erfinvf(float y) { return fabs(y) < 1e-4 ? y / M_2_SQRTPI : __inverse_erfc(1.0 - y); }
float normcdfinvf(float y) { return 0 - M_SQRT2 * __inverse_erfc(2.0 * y); }

#define ONLY_FLOAT(name)                                                                    \
    float name(float x) { return name##f(x); }                                              \
    template <class T> double name(T) {                                                     \
        __gridfold::refuse("this special function is supported only for `float`", "add an `f` to its name"); \
    }
ONLY_FLOAT(lgamma) ONLY_FLOAT(tgamma) ONLY_FLOAT(erfinv) ONLY_FLOAT(erfcinv) ONLY_FLOAT(normcdfinv)

#define ABS(name, T) constexpr T name(T x) { return __gridfold::abs(x); }
ABS(abs, int) ABS(abs, long) ABS(abs, long long) ABS(abs, float) ABS(abs, double)
ABS(labs, long) ABS(llabs, long long)
}

#define EXTREMES(prefix, A, B, R)                                                           \
    constexpr R prefix##min(A a, B b) { return __gridfold::min((R)a, (R)b); }               \
    constexpr R prefix##max(A a, B b) { return __gridfold::max((R)a, (R)b); }
#define MIXED(A, B) EXTREMES(, A, A, A) EXTREMES(, A, B, B) EXTREMES(, B, A, B) EXTREMES(, B, B, B)
MIXED(int, unsigned)
MIXED(long, unsigned long)
MIXED(long long, unsigned long long)
MIXED(float, double)
EXTREMES(u, unsigned, unsigned, unsigned)
EXTREMES(ll, long long, long long, long long)
EXTREMES(ull, unsigned long long, unsigned long long, unsigned long long)

// The fast forms are as exact as the others.
float __expf(float x) { return expf(x); }
float __exp10f(float x) { return exp10f(x); }
float __logf(float x) { return logf(x); }
float __log2f(float x) { return log2f(x); }
float __log10f(float x) { return log10f(x); }
float __sinf(float x) { return sinf(x); }
float __cosf(float x) { return cosf(x); }
float __tanf(float x) { return tanf(x); }
float __tanhf(float x) { return tanhf(x); }
float __powf(float x, float y) { return powf(x, y); }
float __fdividef(float x, float y) { return x / y; }
float fdividef(float x, float y) { return x / y; }
float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
void __sincosf(float x, float* sine, float* cosine) { return sincosf(x, sine, cosine); }

#undef PROMOTES
#undef PROMOTES_BOTH
#undef UNARY
#undef BINARY
#undef DIRECT
#undef EITHER
#undef OTHERS
#undef CLASSIFY
#undef NEXT
#undef ONLY_FLOAT
#undef ABS
#undef EXTREMES
#undef MIXED

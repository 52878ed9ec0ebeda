// Conversions between integers and floats of every width, in each direction of rounding.

// 1 if the rounded number lies above the exact one, -1 if below, and otherwise 0.
template <class T> int __rounding_error(double rounded, T exact) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
        if (rounded >= std::numeric_limits<T>::max()) return 1;
        if (rounded < std::numeric_limits<T>::min()) return -1;
        return ((T)rounded > exact) - ((T)rounded < exact);
    } else {
        return (rounded > exact) - (rounded < exact);
    }
}

// The nearest float, or its neighbour if it lies on the wrong side. `side` is 1 for up, -1 for down, 0 for inwards.
template <class Float, class T> Float __rounded(T exact, int side) {
    typedef std::conditional_t<sizeof(Float) == 2, short, std::conditional_t<sizeof(Float) == 4, int, __i64>> Bits;
    Float nearest = exact;
    Bits bits = __gridfold::bitcast<Bits>(nearest);
    int error = __rounding_error(nearest, exact), outwards = bits < 0 ? -error : error;
    bool is_wrong = side == 0 ? outwards > 0 : error == -side;
    return __gridfold::bitcast<Float>((Bits)(is_wrong ? bits - outwards : bits));
}

// NaN gives the sign bit, unless both types have 32 bits or fewer.
template <class T, class Float> T __whole(Float x) {
    if constexpr (sizeof(T) == 8 || sizeof(Float) == 8) return x == x ? (T)x : (T)1 << (8 * sizeof(T) - 1);
    else if constexpr (sizeof(T) < 4) return __saturated<T>(x);
    else return x;
}

#define TO_FLOAT(name, From, To)                                                            \
    To __##name##_rn(From x) { return x; }                                                  \
    To __##name##_rz(From x) { return __rounded<To>(x, 0); }                                \
    To __##name##_ru(From x) { return __rounded<To>(x, 1); }                                \
    To __##name##_rd(From x) { return __rounded<To>(x, -1); }
#define TO_INTEGER(name, From, To, Via)                                                     \
    To __##name##_rn(From x) { return __whole<To>(rint((Via)x)); }                          \
    To __##name##_rz(From x) { return __whole<To>((Via)x); }                                \
    To __##name##_ru(From x) { return __whole<To>(ceil((Via)x)); }                          \
    To __##name##_rd(From x) { return __whole<To>(floor((Via)x)); }
#define WITH_HALVES(name, T)                                                                \
    TO_INTEGER(half2##name, __half, T, float) TO_FLOAT(name##2half, T, __half)              \
    TO_INTEGER(bfloat162##name, __nv_bfloat16, T, float) TO_FLOAT(name##2bfloat16, T, __nv_bfloat16)
#define WITH_ALL(name, T)                                                                   \
    TO_INTEGER(float2##name, float, T, float) TO_FLOAT(name##2float, T, float)              \
    TO_INTEGER(double2##name, double, T, double) TO_FLOAT(name##2double, T, double)         \
    WITH_HALVES(name, T)
WITH_ALL(int, int) WITH_ALL(uint, unsigned) WITH_ALL(ll, __i64) WITH_ALL(ull, __u64)
WITH_HALVES(short, short) WITH_HALVES(ushort, ushort)
TO_FLOAT(double2float, double, float)
TO_FLOAT(float2half, float, __half)
TO_FLOAT(float2bfloat16, float, __nv_bfloat16)
signed char __half2char_rz(__half x) { return x; }
signed char __bfloat162char_rz(__nv_bfloat16 x) { return x; }
unsigned char __half2uchar_rz(__half x) { return x; }
unsigned char __bfloat162uchar_rz(__nv_bfloat16 x) { return x; }

#undef WITH_ALL
#undef WITH_HALVES
#undef TO_INTEGER
#undef TO_FLOAT

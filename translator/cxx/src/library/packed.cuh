// Intrinsics on the four bytes or the two halves of a word.

#define DOT(T, Byte, Short, Bytes, Shorts)                                                  \
    T __dp4a(T a, T b, T sum) {                                                             \
        return sum + (Byte)a * (Byte)b + (Byte)(a >> 8) * (Byte)(b >> 8)                    \
            + (Byte)(a >> 16) * (Byte)(b >> 16) + (Byte)(a >> 24) * (Byte)(b >> 24);        \
    }                                                                                       \
    T __dp4a(Bytes a, Bytes b, T sum) { return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
    T __dp2a_lo(T a, T b, T sum) { return sum + (Short)a * (Byte)b + (Short)(a >> 16) * (Byte)(b >> 8); } \
    T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }                     \
    T __dp2a_lo(Shorts a, Bytes b, T sum) { return sum + a.x * b.x + a.y * b.y; }           \
    T __dp2a_hi(Shorts a, Bytes b, T sum) { return sum + a.x * b.z + a.y * b.w; }
DOT(int, signed char, short, char4, short2)
DOT(unsigned, unsigned char, ushort, uchar4, ushort2)
#undef DOT

template <class Part, class Op> unsigned __each_part(unsigned a, unsigned b, Op op) {
    unsigned result = 0;
    for (int shift = 0; shift < 32; shift += 8 * sizeof(Part)) {
        result |= (unsigned)(std::make_unsigned_t<Part>)op((Part)(a >> shift), (Part)(b >> shift)) << shift;
    }
    return result;
}
template <class Part> int __saturated(int x) {
    return min(max(x, std::numeric_limits<Part>::min()), std::numeric_limits<Part>::max());
}

#define PARTS(name, Part, value)                                                            \
    unsigned __v##name(unsigned a, unsigned b) { return __each_part<Part>(a, b, [](int x, int y) { return value; }); }
#define COMPARISON(name, Part, op) PARTS(cmp##name, Part, -(x op y)) PARTS(set##name, Part, x op y)
#define OF_SIGN(s, n, Part)                                                                 \
    PARTS(add##s##n, Part, __saturated<Part>(x + y)) PARTS(sub##s##n, Part, __saturated<Part>(x - y))
#define ORDERED(n, Part)                                                                    \
    PARTS(min##n, Part, min(x, y)) PARTS(max##n, Part, max(x, y)) PARTS(absdiff##n, Part, abs(x - y)) \
    PARTS(avg##n, Part, (x + y + (x + y >= 0)) >> 1)                                        \
    COMPARISON(lt##n, Part, <) COMPARISON(le##n, Part, <=)                                  \
    COMPARISON(gt##n, Part, >) COMPARISON(ge##n, Part, >=)                                  \
    unsigned __vsad##n(unsigned a, unsigned b) { return __sum_of_parts<Part>(__vabsdiff##n(a, b)); }
#define PACKED(n, Signed, Unsigned)                                                         \
    PARTS(add##n, Unsigned, x + y) PARTS(sub##n, Unsigned, x - y) PARTS(haddu##n, Unsigned, (x + y) >> 1) \
    OF_SIGN(ss, n, Signed) OF_SIGN(us, n, Unsigned) ORDERED(s##n, Signed) ORDERED(u##n, Unsigned) \
    COMPARISON(eq##n, Unsigned, ==) COMPARISON(ne##n, Unsigned, !=)                         \
    unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                              \
    unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                          \
    unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }                         \
    unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }
template <class Part> unsigned __sum_of_parts(unsigned a) {
    return sizeof(Part) == 1 ? __dp4a(a, 0x01010101u, 0u) : __dp2a_lo(a, 0x0101u, 0u);
}
PACKED(4, signed char, unsigned char)
PACKED(2, short, ushort)

#undef PACKED
#undef ORDERED
#undef OF_SIGN
#undef COMPARISON
#undef PARTS

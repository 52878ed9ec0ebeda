// The parts of the standard library that device code can use.

namespace std {
using namespace __c;

template <class T, T v> struct integral_constant {
    static constexpr T value = v;
    typedef T value_type;
    typedef integral_constant type;
    constexpr operator T() const { return v; }
    constexpr T operator()() const { return v; }
};
template <bool v> using bool_constant = integral_constant<bool, v>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool v, class T = void> using enable_if_t = typename enable_if<v, T>::type;

template <bool, class T, class F> struct conditional { typedef T type; };
template <class T, class F> struct conditional<false, T, F> { typedef F type; };
template <bool v, class T, class F> using conditional_t = typename conditional<v, T, F>::type;

template <class, class> struct is_same : false_type {};
template <class T> struct is_same<T, T> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;

#define REMOVES(name, pattern)                                                              \
    template <class T> struct name { typedef T type; };                                     \
    template <class T> struct name<pattern> { typedef T type; };                            \
    template <class T> using name##_t = typename name<T>::type;
REMOVES(remove_const, const T)
REMOVES(remove_volatile, volatile T)
REMOVES(remove_reference, T&)
template <class T> struct remove_reference<T&&> { typedef T type; };
#undef REMOVES
template <class T> struct remove_cv : remove_const<remove_volatile_t<T>> {};
template <class T> using remove_cv_t = typename remove_cv<T>::type;
template <class T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <class T> struct remove_pointer { typedef T type; };
template <class T> struct remove_pointer<T*> { typedef T type; };
template <class T> struct remove_pointer<T* const> { typedef T type; };
template <class T> using remove_pointer_t = typename remove_pointer<T>::type;
template <class T> struct __decay : remove_cv<T> {};
template <class T, size_t N> struct __decay<T[N]> { typedef T* type; };
template <class T> struct decay : __decay<remove_reference_t<T>> {};
template <class T> using decay_t = typename decay<T>::type;
template <class...> using void_t = void;

#define MATCHES(name, pattern, stripped)                                                    \
    template <class T> struct __##name : false_type {};                                     \
    template <class T> struct __##name<pattern> : true_type {};                             \
    template <class T> struct name : __##name<stripped> {};                                 \
    template <class T> constexpr bool name##_v = name<T>::value;
MATCHES(is_pointer, T*, remove_cv_t<T>)
MATCHES(is_const, const T, T)
MATCHES(is_lvalue_reference, T&, T)
MATCHES(is_rvalue_reference, T&&, T)
#undef MATCHES
template <class T> struct is_reference : bool_constant<!is_same_v<T, remove_reference_t<T>>> {};
template <class T> constexpr bool is_reference_v = is_reference<T>::value;
template <class T> struct is_void : is_same<remove_cv_t<T>, void> {};
template <class T> constexpr bool is_void_v = is_void<T>::value;

template <class T, T... values> struct integer_sequence {
    typedef T value_type;
    static constexpr size_t size() { return sizeof...(values); }
};
template <size_t... values> using index_sequence = integer_sequence<size_t, values...>;
template <class T, size_t left, T... values> struct __count : __count<T, left - 1, left - 1, values...> {};
template <class T, T... values> struct __count<T, 0, values...> { typedef integer_sequence<T, values...> type; };
template <class T, T count> using make_integer_sequence = typename __count<T, count>::type;
template <size_t count> using make_index_sequence = make_integer_sequence<size_t, count>;
template <class... Ts> using index_sequence_for = make_index_sequence<sizeof...(Ts)>;

template <class T> struct numeric_limits;
template <class T> struct __number { static constexpr int kind = 0; };
#define LIMITS(T, least, lowest_, most, step, endless)                                      \
    template <> struct __number<T> {                                                        \
        static constexpr int kind = step ? 3 : lowest_ ? 2 : 1;                             \
    };                                                                                      \
    template <> struct numeric_limits<T> {                                                  \
        static constexpr bool is_signed = lowest_ < 0, is_integer = !step;                  \
        static constexpr bool has_infinity = !is_integer;                                   \
        static constexpr T min() { return least; }                                          \
        static constexpr T lowest() { return lowest_; }                                     \
        static constexpr T max() { return most; }                                           \
        static constexpr T epsilon() { return step; }                                       \
        static constexpr T infinity() { return endless; }                                   \
        static constexpr T quiet_NaN() { return step ? __gridfold::bitcast<float>(0x7fc00000) : 0; } \
    };
#define INTEGER(T, least, most) LIMITS(T, least, least, most, 0, 0)
INTEGER(bool, 0, 1)
INTEGER(char, CHAR_MIN, CHAR_MAX)
INTEGER(signed char, SCHAR_MIN, SCHAR_MAX)
INTEGER(unsigned char, 0, UCHAR_MAX)
INTEGER(short, SHRT_MIN, SHRT_MAX)
INTEGER(unsigned short, 0, USHRT_MAX)
INTEGER(int, INT_MIN, INT_MAX)
INTEGER(unsigned, 0, UINT_MAX)
INTEGER(long, LONG_MIN, LONG_MAX)
INTEGER(unsigned long, 0, ULONG_MAX)
INTEGER(long long, LLONG_MIN, LLONG_MAX)
INTEGER(unsigned long long, 0, ULLONG_MAX)
LIMITS(float, FLT_MIN, -FLT_MAX, FLT_MAX, FLT_EPSILON, INFINITY)
LIMITS(double, DBL_MIN, -DBL_MAX, DBL_MAX, DBL_EPSILON, HUGE_VAL)
#undef INTEGER
#undef LIMITS

// The kinds are 1 for unsigned integers, 2 for signed ones and 3 for floats.
#define TRAIT(name, first, last)                                                            \
    template <class T, int kind = __number<remove_cv_t<T>>::kind>                           \
    struct name : bool_constant<(kind >= first && kind <= last)> {};                        \
    template <class T> constexpr bool name##_v = name<T>::value;
TRAIT(is_unsigned, 1, 1)
TRAIT(is_integral, 1, 2)
TRAIT(is_signed, 2, 3)
TRAIT(is_floating_point, 3, 3)
TRAIT(is_arithmetic, 1, 3)
#undef TRAIT

template <class T> struct make_signed;
template <class T> struct make_unsigned;
#define SIGNS(T, Signed, Unsigned)                                                          \
    template <> struct make_signed<T> { typedef Signed type; };                             \
    template <> struct make_unsigned<T> { typedef Unsigned type; };
#define BOTH(T) SIGNS(signed T, signed T, unsigned T) SIGNS(unsigned T, signed T, unsigned T)
SIGNS(char, signed char, unsigned char) BOTH(char) BOTH(short) BOTH(int) BOTH(long) BOTH(long long)
#undef BOTH
#undef SIGNS
template <class T> using make_signed_t = typename make_signed<T>::type;
template <class T> using make_unsigned_t = typename make_unsigned<T>::type;

template <class T> T&& declval();
template <class A, class B> struct common_type { typedef decay_t<decltype(true ? declval<A>() : declval<B>())> type; };
template <class A, class B> using common_type_t = typename common_type<A, B>::type;
template <class T> constexpr remove_reference_t<T>&& move(T&& value) { return (remove_reference_t<T>&&)value; }
template <class T> constexpr T&& forward(remove_reference_t<T>& value) { return (T&&)value; }
template <class T> constexpr T min(T a, T b) { return b < a ? b : a; }
template <class T> constexpr T max(T a, T b) { return a < b ? b : a; }
#define EXTREME(name)                                                                       \
    template <class T, size_t N> constexpr T name(const T (&values)[N]) {                   \
        T best = values[0];                                                                 \
        for (size_t i = 1; i < N; i++) best = std::name(best, values[i]);                   \
        return best;                                                                        \
    }
EXTREME(min)
EXTREME(max)
#undef EXTREME
template <class T> constexpr T clamp(T value, T low, T high) { return value < low ? low : high < value ? high : value; }
template <class T> constexpr void swap(T& a, T& b) {
    T kept = (T&&)a;
    a = (T&&)b;
    b = (T&&)kept;
}

template <class A, class B> struct pair { A first; B second; };
template <class A, class B> constexpr pair<A, B> make_pair(A first, B second) { return {first, second}; }

template <class T, size_t N> struct array {
    T elements[N];
    constexpr T& operator[](size_t index) { return elements[index]; }
    constexpr const T& operator[](size_t index) const { return elements[index]; }
    constexpr T* data() { return elements; }
    constexpr const T* data() const { return elements; }
    constexpr size_t size() const { return N; }
};
}

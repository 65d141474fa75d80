// Kernels whose mangled names hold expressions. Each ends in the same parameters, of which the
// last two are substitutions: they come out right only if all before them was counted rightly.
#define KERNEL __attribute__((global))
extern "C" int hipConfigureCall(int, int, unsigned long = 0, void* = nullptr);
extern "C" int __hipPushCallConfiguration(int, int, unsigned long = 0, void* = nullptr);
#define LAST float a, const double* x, short* y, const double* z, short* w

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool B> using If = typename enable_if<B>::type;
template <class T> struct is_float { static constexpr bool value = true; };
template <class T> constexpr bool is_float_v = true;
template <class T> constexpr bool accepts(T) { return true; }
template <class T> concept Number = sizeof(T) > 1;
template <class T, int N> concept Wider = sizeof(T) > N;
namespace traits {
template <class A, class B> struct same { struct inner { static constexpr bool value = true; }; };
}
struct Config {
    static constexpr int size = 4;
    struct Tile { static constexpr int rows = 2; };
    int field;
};
template <int> struct Tag {};

#define INSTANCE(name, ...) auto* name##_instance = &name<__VA_ARGS__>;

template <class T> KERNEL If<is_float<T>::value> trait(T*, LAST) {}
INSTANCE(trait, float)
template <class T> KERNEL If<traits::same<T*, T>::inner::value> scopes(T*, LAST) {}
INSTANCE(scopes, float)
template <class C> KERNEL If<(C::size > 1)> member(C*, LAST) {}
INSTANCE(member, Config)
template <class C> KERNEL If<C::Tile::rows == C::size / 2> inner(C*, LAST) {}
INSTANCE(inner, Config)
template <class T> KERNEL If<is_float_v<T>> variable(T*, LAST) {}
INSTANCE(variable, float)
template <class T> KERNEL If<accepts(T{}) && accepts(T(1)) && accepts(T())> call(T*, LAST) {}
INSTANCE(call, float)
template <class T, int N> KERNEL If<static_cast<T>(N) != 0> cast(T*, LAST) {}
INSTANCE(cast, int, 2)
template <class... T>
KERNEL void fold(If<(is_float<T>::value && ...) && sizeof...(T) == 2>*, LAST) {}
template KERNEL void fold<int, char>(void*, LAST);
template <class T, If<is_float<T>::value>* = nullptr> KERNEL void defaulted(T*, LAST) {}
INSTANCE(defaulted, float)
template <auto N> KERNEL void deduced(Tag<N>*, LAST) {}
INSTANCE(deduced, 3)
template <Number T, Wider<2> U> KERNEL void constrained(T*, U*, LAST) {}
INSTANCE(constrained, float, int)
template <class T> requires Number<T*> KERNEL void required(T*, LAST) {}
INSTANCE(required, float)
template <class T> KERNEL void trailing(T*, LAST) requires Number<T> {}
INSTANCE(trailing, float)
template <class C> KERNEL void declared(C* c, decltype(c->field + (*c).field)*, LAST) {}
INSTANCE(declared, Config)
template <class T, int N> KERNEL void array(T (*)[N], T (*)[N + 1], LAST) {}
INSTANCE(array, float, 4)
template <class T> KERNEL void builtin(__decay(T)*, LAST) {}
INSTANCE(builtin, float)
template <class... T> KERNEL void expanded(const is_float<T>*..., LAST) {}
template KERNEL void expanded<int, char>(const is_float<int>*, const is_float<char>*, LAST);
KERNEL void complex(_Complex float*, LAST) {}
KERNEL void pointers(int Config::*, void (*)(int) noexcept, LAST) {}

template <class F> KERNEL void closure(F*, LAST) {}
struct Host {
    Host() {
        auto generic = []<class T>(T) {};
        closure<decltype(generic)><<<1, 1>>>(nullptr, 0, nullptr, nullptr, nullptr, nullptr);
    }
} host;

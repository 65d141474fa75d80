// Enough of Thrust for host code to parse.
#pragma once

#include <functional>
#include <tuple>
#include <vector>

#pragma push_macro("CALL")
#undef CALL
#define CALL(name) KERNEL_REGISTRY_LEFT_OUT(thrust, kernel_registry::left_out::Anything, name)

namespace thrust {

using std::divides, std::equal_to, std::greater, std::less, std::minus, std::multiplies, std::negate, std::plus;
using std::get, std::make_pair, std::make_tuple, std::pair, std::tuple;

template <class = void> struct identity {
    template <class Type> __host__ __device__ Type operator()(const Type& value) const { return value; }
};
struct Choice {
    template <class Type> __host__ __device__ Type operator()(Type, Type) const { kernel_registry::left_out::thrust(); }
};
template <class = void> struct maximum : Choice {};
template <class = void> struct minimum : Choice {};

struct Policy {
    Policy on(cudaStream_t) const;
};
constexpr Policy device, host, seq;
namespace cuda {
constexpr Policy par, par_nosync;
}

template <class Type> struct device_ptr {
    Type* pointer;
    device_ptr(Type* = nullptr);
    Type *get() const, &operator*() const, &operator[](ptrdiff_t) const;
    device_ptr operator+(ptrdiff_t) const, operator-(ptrdiff_t) const;
    ptrdiff_t operator-(device_ptr) const;
};
template <class Type> device_ptr<Type> device_pointer_cast(Type*);
template <class Type> Type* raw_pointer_cast(device_ptr<Type>);
template <class Type> Type* raw_pointer_cast(Type*);

template <class Type> struct device_vector : std::vector<Type> {
    using std::vector<Type>::vector;
    device_vector(const std::vector<Type>&);
    device_ptr<Type> data() const;
};
template <class Type> using host_vector = device_vector<Type>;

template <class Type> struct counting_iterator : device_ptr<Type> {
    counting_iterator operator+(ptrdiff_t) const;
    counting_iterator(Type = 0);
};
template <class Type> counting_iterator<Type> make_counting_iterator(Type);

// It stands for each iterator that is made of others.
struct Iterator {
    Iterator operator+(ptrdiff_t) const;
    ptrdiff_t operator-(Iterator) const;
    kernel_registry::left_out::Anything operator*() const, operator[](ptrdiff_t) const;
};
KERNEL_REGISTRY_LEFT_OUT(thrust, Iterator, make_constant_iterator)
KERNEL_REGISTRY_LEFT_OUT(thrust, Iterator, make_discard_iterator)
KERNEL_REGISTRY_LEFT_OUT(thrust, Iterator, make_permutation_iterator)
KERNEL_REGISTRY_LEFT_OUT(thrust, Iterator, make_reverse_iterator)
KERNEL_REGISTRY_LEFT_OUT(thrust, Iterator, make_transform_iterator)
KERNEL_REGISTRY_LEFT_OUT(thrust, Iterator, make_zip_iterator)

// These give a place in their first range.
#define KERNEL_REGISTRY_FINDS(name)                                                                \
    template <class Place, class... Args> Place name(Place, Place, const Args&...);                \
    template <class Place, class... Args> Place name(Policy, Place, Place, const Args&...);
KERNEL_REGISTRY_FINDS(find) KERNEL_REGISTRY_FINDS(find_if) KERNEL_REGISTRY_FINDS(max_element)
KERNEL_REGISTRY_FINDS(min_element) KERNEL_REGISTRY_FINDS(partition) KERNEL_REGISTRY_FINDS(remove)
KERNEL_REGISTRY_FINDS(remove_if) KERNEL_REGISTRY_FINDS(unique)
#undef KERNEL_REGISTRY_FINDS

CALL(adjacent_difference) CALL(copy) CALL(copy_if) CALL(copy_n) CALL(count) CALL(count_if) CALL(equal)
CALL(exclusive_scan) CALL(exclusive_scan_by_key) CALL(fill) CALL(fill_n) CALL(for_each) CALL(for_each_n) CALL(gather)
CALL(generate) CALL(inclusive_scan) CALL(inclusive_scan_by_key) CALL(inner_product) CALL(lower_bound) CALL(merge)
CALL(reduce) CALL(reduce_by_key) CALL(replace) CALL(reverse) CALL(scatter) CALL(sequence) CALL(sort) CALL(sort_by_key)
CALL(stable_sort) CALL(stable_sort_by_key) CALL(tabulate) CALL(transform) CALL(transform_reduce) CALL(unique_by_key)
CALL(upper_bound)

} // namespace thrust

#pragma pop_macro("CALL")

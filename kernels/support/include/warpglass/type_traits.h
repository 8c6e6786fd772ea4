// <type_traits> in terms of <cuda/std/type_traits>, which is included first.
namespace std {
using ::cuda::std::common_type, ::cuda::std::common_type_t;
using ::cuda::std::conditional, ::cuda::std::conditional_t;
using ::cuda::std::decay, ::cuda::std::decay_t;
using ::cuda::std::enable_if, ::cuda::std::enable_if_t;
using ::cuda::std::make_signed, ::cuda::std::make_signed_t;
using ::cuda::std::make_unsigned, ::cuda::std::make_unsigned_t;
using ::cuda::std::remove_const, ::cuda::std::remove_const_t;
using ::cuda::std::remove_cv, ::cuda::std::remove_cv_t;
using ::cuda::std::remove_pointer, ::cuda::std::remove_pointer_t;
using ::cuda::std::remove_reference, ::cuda::std::remove_reference_t;
using ::cuda::std::is_arithmetic, ::cuda::std::is_arithmetic_v;
using ::cuda::std::is_const, ::cuda::std::is_const_v;
using ::cuda::std::is_convertible, ::cuda::std::is_convertible_v;
using ::cuda::std::is_floating_point, ::cuda::std::is_floating_point_v;
using ::cuda::std::is_integral, ::cuda::std::is_integral_v;
using ::cuda::std::is_pointer, ::cuda::std::is_pointer_v;
using ::cuda::std::is_same, ::cuda::std::is_same_v;
using ::cuda::std::is_signed, ::cuda::std::is_signed_v;
using ::cuda::std::is_trivially_copyable, ::cuda::std::is_trivially_copyable_v;
using ::cuda::std::is_unsigned, ::cuda::std::is_unsigned_v;
using ::cuda::std::false_type, ::cuda::std::integral_constant, ::cuda::std::true_type;
}  // namespace std

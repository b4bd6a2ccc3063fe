#pragma once

namespace symtype::test {

/// AddressSanitizer and ThreadSanitizer do not start under a cap on the address space, and are far too slow
/// for a limit on time. The leak check does not work under a tracer.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#elif defined(__has_feature)
inline constexpr bool kSanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
inline constexpr bool kSanitized = false;
#endif

}  // namespace symtype::test

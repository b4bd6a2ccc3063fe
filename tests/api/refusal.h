#pragma once

#include "harness/workspace.h"

/// The call must throw as the library does, with this in its message.
#define EXPECT_REFUSED(call, text)                \
    EXPECT_THAT([&] { static_cast<void>(call); }, \
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text)))

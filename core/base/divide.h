/* Division of whole numbers. */
#ifndef CORE_BASE_DIVIDE_H
#define CORE_BASE_DIVIDE_H

#include <stdint.h>

static inline uint64_t divide_up(uint64_t amount, uint64_t among)
{
    return amount / among + (amount % among != 0);
}

#endif

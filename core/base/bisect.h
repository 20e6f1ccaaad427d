/* Binary search. */
#ifndef CORE_BASE_BISECT_H
#define CORE_BASE_BISECT_H

#include <stddef.h>

/* Sets `index` to the first of `count` places at which `is_before` is false, or to `count`. That is
 * an expression in `index`, which is true up to some place and false from there on. */
#define BISECT(index, count, is_before)                                                   \
    for (size_t low_ = 0, high_ = (count); ((index) = (low_ + high_) / 2, low_ < high_);) \
    (is_before) ? (low_ = (index) + 1) : (high_ = (index))

#endif

/* Cuts one component of a request into nodes: the layouts in which this cluster could run it. */
#ifndef CORE_SPACE_SHAPE_BUILDER_H
#define CORE_SPACE_SHAPE_BUILDER_H

#include "core/space/fit.h"

/* As shape_init. */
bool shape_build_component(struct shape *shape, const struct rs_request *request,
                           const struct space *healthy, struct search *search);

#endif

/* Every operator, family by family. The includer defines PXF_OPERATOR. */
#include "ops/geometry/operators.inc"

#include "ops/warp/operators.inc"

#include "ops/color/operators.inc"

#include "ops/annotations/operators.inc"

#include "ops/filter/operators.inc"

#include "ops/control/operators.inc"

#include "ops/policy/operators.inc"

#include "ops/format/operators.inc"

#include "ops/math/operators.inc"

#include "ops/neighborhood/operators.inc"

#include "ops/sampling/operators.inc"

#include "ops/arrange/operators.inc"

#include "ops/convert/operators.inc"

#include "ops/tone/operators.inc"

#include "ops/analysis/operators.inc"

#include "ops/features/operators.inc"

#include "ops/draw/operators.inc"

#include "ops/detect/operators.inc"

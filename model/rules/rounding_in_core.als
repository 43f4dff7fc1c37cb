/** A proposal: what OpenCL demands of rounding modes binds every kernel, and not only those for OpenCL. */
module rounding_in_core
open spirv_data

pred Valid {
  spirv_data/Valid
  not shader implies rounding_on_float_conversion
}

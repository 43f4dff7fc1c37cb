/** A reading: the conversion between widths that may have a rounding mode is OpFConvert alone. */
module rounding_floats_only
open spirv_data

/** A conversion between integers has no rounding mode.
    @section 2.16.2 */
pred integers_are_not_rounded {
  no instruction: rounded | instruction in having[OpSConvert + OpUConvert]
}

pred Valid {
  spirv_data/Valid
  shader implies integers_are_not_rounded
}

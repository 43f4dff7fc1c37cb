/** `spirv` with the limit on fall-through as 1.5 worded it, which counts branches and not cases. */
module fall_through_by_edge
open spirv

/** At most one block of a case branches to a given other case.
    @section 2.11 of version 1.5 */
pred one_fall_through_edge {
  all switch: SwitchBlock, case: switch.heads, next_case: case.falls & switch.heads |
    lone branches.next_case & case.cases
}

pred Valid {
  spirv/Valid
  shader implies one_fall_through_edge
}

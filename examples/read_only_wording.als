/** A wording for UniformConstant: the variable cannot be written, and that says nothing of what a handle in it refers to. */
module read_only_wording
open spirv_data

/** No instruction takes a pointer into a read-only class as the place that it writes to.
    @section 3.7 (proposed) */
pred pointers_are_not_written_through {
  all pointer: Pointer & storage.(UniformConstant + Input + PushConstant) | no target.pointer & writers & judged
}

pred Valid {
  all_data_rules[none -> none]
  pointers_are_not_written_through
}

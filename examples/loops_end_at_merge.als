/** A proposed rule: a loop is over once its merge block is reached. */
module loops_end_at_merge
open spirv

/** A loop's merge block is not in its continue construct.
    @section 2.11.3 (proposed) */
pred merge_ends_loop {
  all header: LoopHeader | header.merge not in header.continues
}

pred Valid {
  spirv/Valid
  shader implies merge_ends_loop
}

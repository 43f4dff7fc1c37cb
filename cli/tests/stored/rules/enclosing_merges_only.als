/** Only the merge or continue target of an enclosing construct excuses a missing OpSelectionMerge. */
module enclosing_merges_only
open spirv

/** A conditional branch without a selection merge goes to the merge block or the continue
    target of a construct around it.
    @section 2.16.2 */
pred excused_by_enclosing_construct {
  all source: reachable - SelectionHeader - EndsInSwitch |
    lone source.branches
    or (some h: (merge + continue).(source.branches) | source in h.selections + h.loops + h.continues)
}

pred Valid {
  spirv/Valid
  shader implies excused_by_enclosing_construct
}

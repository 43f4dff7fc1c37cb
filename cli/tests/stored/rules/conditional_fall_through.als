/** A branch to a sibling case also excuses a missing OpSelectionMerge. */
module conditional_fall_through
open all_but

pred falls_conditionally[source: Block] {
  some target: source.branches |
    falls_through[source, target, heads, selections, loops, continues, cases]
}

/** An OpSwitch has an OpSelectionMerge. So has a conditional branch to two different blocks,
    unless one of them is a merge block, a continue target or a sibling case.
    @section 2.16.2 */
pred structured_selection_or_fall_through {
  all source: reachable - SelectionHeader |
    selection_is_excused[source, reachable]
    or (source not in EndsInSwitch and falls_conditionally[source])
}

pred Valid {
  all_but_structured_selection
  shader implies structured_selection_or_fall_through
}

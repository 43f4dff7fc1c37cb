/** A draft that allows conditional fall-through, as in `case 1: if (c) goto case 2; …`. */
module fall_through_draft
open all_but

/** An OpSwitch has an OpSelectionMerge. So has a conditional branch to two different blocks,
    unless one of them is a merge block, a continue target or a label of a switch.
    @section 2.16.2 (draft) */
pred structured_selection_draft {
  all source: reachable - SelectionHeader |
    selection_is_excused[source, reachable]
    or (source not in EndsInSwitch and some source.branches & Block.heads)
}

pred Valid {
  all_but_structured_selection
  shader implies structured_selection_draft
}

/** `spirv` in other words: the same CFGs, with two rules reworded and `nested_merge` dropped. */
module reworded
open all_but

/** Among reachable blocks `unique_merge` says nothing new, so it can speak of the others alone.
    @section 2.11.1 (proposed) */
pred dead_header_has_own_merge {
  all header: HeaderBlock - reachable | merge.(header.merge) = header
}

/** No other label stands between two uses of one label.
    @section 2.11.3 (proposed) */
pred no_label_interrupts {
  all switch: SwitchBlock & reachable | let list = targets[switch] |
    all i, j, k: list.inds | (i < j and j < k and list[i] = list[k]) implies list[j] = list[i]
}

pred Valid {
  every_module[Block]
  shader implies {
    dead_header_has_own_merge
    header_dominates_merge[reachable, dominates]
    cycles
    loop_declarations[Block, reachable, dominates, post_dominates, back_edges]
    exit_list
    continue_exit[continues]
    continue_entry[reachable, back_edges, loops]
    entry_at_header[reachable, selections, loops]
    switch_dominates_cases[dominates, heads, cases]
    fall_through_limits[heads, falls]
    fall_through_order[heads, falls]
    default_fall_through_order[heads, falls]
    no_label_interrupts
    selection_merges
  }
  maximal_reconvergence implies reconvergent_predecessors[reachable]
}

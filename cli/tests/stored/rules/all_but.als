/** `spirv` with one group of rules left out, for a rule set that words that group differently. */
module all_but
open spirv

-- The groups under the default readings -------------------------------------

pred declarations {
  merge_declarations[Block, reachable, dominates]
  loop_declarations[Block, reachable, dominates, post_dominates, back_edges]
}
pred cycles { back_edge_to_loop_header[reachable, dominates, back_edges] }
pred exit_list { structured_exit[reachable, back_edges, heads, selections, loops, continues, cases] }
pred construct_bounds {
  nesting[reachable, back_edges, selections, loops, continues, cases]
  switch_dominates_cases[dominates, heads, cases]
  fall_through_limits[heads, falls]
}
pred target_order { switch_order[reachable, heads, falls] }
pred selection_merges { structured_selection[reachable] }

pred common {
  every_module[Block]
  shader implies (declarations and cycles)
  maximal_reconvergence implies reconvergent_predecessors[reachable]
}

-- What is left without each -------------------------------------------------

pred all_but_structured_exit {
  common
  shader implies (construct_bounds and target_order and selection_merges)
}

pred all_but_switch_order {
  common
  shader implies (exit_list and construct_bounds and selection_merges)
}

pred all_but_structured_selection {
  common
  shader implies (exit_list and construct_bounds and target_order)
}

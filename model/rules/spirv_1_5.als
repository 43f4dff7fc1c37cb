/**
 * Section 2.11 of SPIR-V 1.5, revision 5, before structural dominance.
 *
 * Paths follow branch edges alone, and blocks that no branch reaches are left alone.
 * docs/rules.md lists the places where the text had to be interpreted.
 */
module spirv_1_5
open falls_to

-- 2.2.5: paths --------------------------------------------------------------

fun executed: set Block { reached[branches] }
fun plain_dom: Block -> Block { dominance[branches] }
fun plain_back: Block -> Block { retreating[branches, plain_dom] }

/** Only paths to a return count, so every block post-dominates any other exit. */
fun plain_pdom: Block -> Block {
  let other_exits = Block - branches.Block - EndsInReturn |
    post_dominance[branches :> (Block - other_exits)] + Block -> other_exits
}

-- 2.11: constructs ----------------------------------------------------------

/** From a header to the blocks that it dominates and its merge block does not. */
fun regions: Block -> Block { { h: HeaderBlock, b: h.plain_dom - h.merge.plain_dom } }

/** Continue constructs before the outer constructs are taken out of them. */
fun whole_continues: Block -> Block {
  { h: LoopHeader & executed, b: h.continue.plain_dom & plain_back.h.plain_pdom - h.merge.plain_dom }
}

/** What a construct that begins at `start` loses to the constructs around it. */
fun outside[start: Block]: set Block {
  let outer = regions.start |
    outer.merge.plain_dom + (outer - whole_continues.start).whole_continues
}

fun old_selections: Block -> Block { { h: SelectionHeader, b: h.regions - outside[h] } }
fun old_continues: Block -> Block { { h: LoopHeader, b: h.whole_continues - outside[h.continue] } }
fun old_loops: Block -> Block { { h: LoopHeader, b: h.regions - h.old_continues - outside[h] } }
fun old_heads: Block -> Block { case_heads[executed] }
fun old_cases: Block -> Block { { t: Block.old_heads, b: t.plain_dom - outside[old_heads.t] } }
fun old_falls: Block -> Block { case_successors[old_cases] }

/** From a loop header to the blocks nested in its loop, the continue construct included. */
fun whole_loops: Block -> Block { old_loops + old_continues }

-- 2.11: the rules that have since been reworded or dropped, in the order of the text ---

/** Every cycle of branches is closed by a back edge, and every back edge goes to a loop header.
    @section 2.11 */
pred plain_back_edge_to_loop_header {
  all source: executed, target: source.plain_back | target in LoopHeader
  all on_cycle: Block | on_cycle not in on_cycles[executed <: branches - plain_back]
}

/** A construct that holds the header of another also holds its merge block, if a branch reaches that.
    @section 2.11 */
pred nested_reachable_merge {
  all header: HeaderBlock, merge_block: header.merge & executed, enclosing: Block |
    enclosing not in
        left[old_selections + old_loops, header, merge_block]
      + left[old_continues, header, merge_block] - header
      + left[old_cases, header, merge_block]
}

/** A loop's back-edge block lies in its continue construct.
    @section 2.11 */
pred continue_holds_back_edge {
  all header: LoopHeader & executed, back_edge_block: plain_back.header |
    back_edge_block in header.old_continues
}

/** A block in a loop breaks only the innermost one.
    @section 2.11 */
pred break_innermost_loop {
  all header: LoopHeader, source: branches.(header.merge) & header.whole_loops |
    innermost[header, whole_loops, source]
}

/** A block in a loop continues only the innermost one.
    @section 2.11 */
pred continue_innermost_loop {
  all header: LoopHeader, source: branches.(header.continue) & header.old_loops |
    innermost[header, whole_loops, source]
}

/** A block in a switch breaks only the innermost one, and not from a loop inside it.
    @section 2.11 */
pred break_innermost_switch {
  all switch: SwitchBlock, source: branches.(switch.merge) & switch.old_selections {
    innermost[switch, SwitchBlock <: old_selections, source]
    no whole_loops.source & switch.old_selections
  }
}

/** A branch from one case into another stays within one switch.
    @section 2.11 */
pred fall_through_within_switch {
  all source: executed, target: source.branches & Block.old_heads - source.old_heads |
    left[old_cases, source, target] in old_heads.target.old_heads
}

/** Of all the branches in a case, at most one goes to another case of its switch.
    @section 2.11 */
pred one_fall_through_branch {
  all switch: SwitchBlock, case: switch.old_heads |
    lone case.old_cases <: branches :> (switch.old_heads - case)
}

/** When one target's case falls into another's, directly or by way of the default, some use of
    the first label is directly before some use of the second.
    @section 2.11 */
pred target_precedes {
  all switch: SwitchBlock, case: case_targets[switch, old_heads],
      next_case: fallen_into[switch, case, case_targets[switch, old_heads], old_heads, old_falls] |
    next_case in after_each[targets[switch], case].elems
}

-- One line for each sentence of 2.11, in its order.
pred Valid {
  every_module[Block]
  shader implies {
    unique_merge[Block]
    header_dominates_merge[executed & merge.executed, plain_dom]
    plain_back_edge_to_loop_header
    one_back_edge[executed, plain_back]
    header_dominates_continue[executed & continue.executed, plain_dom]
    continue_dominates_back_edge[executed, plain_dom, plain_back]
    back_edge_post_dominates_continue[executed, plain_pdom, plain_back]
    nested_reachable_merge
    continue_holds_back_edge
    break_innermost_loop
    continue_innermost_loop
    break_innermost_switch
    fall_through_within_switch
    entry_at_header[executed, old_selections, old_loops]
    switch_dominates_cases[plain_dom, old_heads, old_cases]
    one_fall_through_branch
    one_fall_through_in[old_heads, old_falls]
    target_precedes
    structured_selection[executed]   -- 2.16.2
  }
  maximal_reconvergence implies reconvergent_predecessors[executed]
}

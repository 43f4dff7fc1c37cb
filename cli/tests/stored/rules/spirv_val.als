/**
 * What spirv-val 2026.4 enforces, as far as cross-checking has shown.
 *
 * Rules that it shares with `spirv` keep their names. The others begin with `val_`.
 */
module spirv_val
open spirv

-- Post-dominance ------------------------------------------------------------

/** Where no path leads to an exit, a block that reaches no later one counts as an exit. */
fun sinks: set Block {
  let exits = Block - structural_edges.Block |
    exits + { b: Block - exits.*~structural_edges | no b.^structural_edges & b.precedes }
}

fun post_dominated[a: Block]: set Block { Block - reached_avoiding[sinks, a, ~structural_edges] }

-- Constructs ----------------------------------------------------------------

fun grown[first, allowed: set Block]: set Block { reached_avoiding[first, Block - allowed, structural_edges] }

/** All that the continue target dominates is taken out of the loop. */
fun val_loops: Block -> Block {
  { h: LoopHeader & reachable, b: grown[h, h.dominates - (h.merge + h.continue).dominates] }
}

/** Whatever the back-edge block does not dominate is in the continue construct too. */
fun val_continues: Block -> Block {
  { h: LoopHeader & reachable,
    b: grown[h.continue, h.continue.dominates - (back_edges.h.dominates - post_dominated[back_edges.h])] }
}

/** From a merge block to its header, and from any other block to its nearest dominator. */
fun outward: Block -> Block {
  let to_header = ~(merge & dominates - iden) |
    to_header + (Block - to_header.Block) <: ~(immediate_dominance[structural_edges])
}

fun nearest[header: Block, kind: set Block]: set Block {
  let around = header.^outward & kind - merge.(dominates.header) | around - around.^outward
}

fun selection_exits[header: Block]: set Block {
  header.merge + nearest[header, LoopHeader].(merge + continue)
  + nearest[header - SwitchBlock, LoopHeader + SwitchBlock].merge
}

pred is_sealed[first, construct, exits: set Block] {
  construct.branches in construct + exits
  branches.(construct - first) & reachable in construct
  (construct - first).merge in construct
}

/** A selection is entered at its header, holds the merges of the headers in it, and is left
    for its merge, or that of the nearest switch or loop, or the nearest continue target. */
pred val_selection_bounds {
  all header: SelectionHeader & reachable | is_sealed[header, header.selections, selection_exits[header]]
}

/** Likewise a loop, which is left for its merge block or its continue target. */
pred val_loop_bounds {
  all header: LoopHeader & reachable | is_sealed[header, header.val_loops, header.(merge + continue)]
}

/** Likewise a continue construct, which is left for its loop's header or merge block. */
pred val_continue_bounds {
  all header: LoopHeader & reachable | is_sealed[header.continue, header.val_continues, header + header.merge]
}

/** Back edges aside, a continue target that is not the header is branched to only from its loop. */
pred val_continue_entry {
  all header: LoopHeader & reachable |
    (branches - back_edges).(header.continue - header) & reachable in header.val_loops
}

/** The back-edge block post-dominates the continue target, with `sinks` for the exits. */
pred val_back_edge_post_dominates_continue {
  all header: LoopHeader & reachable | header.continue in post_dominated[back_edges.header]
}

-- Cycles and unreachable blocks ---------------------------------------------

fun forward: Block -> Block { reachable <: structural_edges - retreating[structural_edges, dominates] }

/** An unreachable loop has an unreachable continue target. */
pred val_dead_loop_continues_dead {
  all header: LoopHeader - reachable | header.continue not in reachable
}

/** A branch that closes a cycle of unreachable blocks goes to a loop header. */
pred val_dead_back_edge_to_loop_header {
  all source: Block - reachable, target: source.branches - reachable - LoopHeader |
    source != target
    and (source in target.^structural_edges implies
      (source in precedes.target or some structural_edges.source - target.*structural_edges))
}

/** No loop is its own merge block, reachable or not, in a shader or a kernel. */
pred val_loop_is_not_its_merge {
  all header: LoopHeader | header.merge != header
}

-- Switches ------------------------------------------------------------------

/** Where branches lead out of a case. A part of it that no branch leads to is not looked at. */
fun case_exits[switch, case: Block]: set Block {
  reached_avoiding[case, Block - case.dominates + switch.merge, branches].branches - case.dominates - switch.merge
}

fun val_falls[switch, case: Block]: set Block { case_exits[switch, case] & switch.heads }

/** A switch dominates its labels. A case falls into one other at most, and is fallen into by one at most. */
pred val_cases {
  all switch: SwitchBlock, case: switch.heads {
    case in switch.dominates
    case_exits[switch, case] in switch.heads + selection_exits[switch]
    lone val_falls[switch, case]
    lone other: switch.heads | case in val_falls[switch, other]
  }
}

/** Each use of a label whose case falls is followed by the same label, or by the one that it falls to. */
pred val_fall_through_order {
  all switch: SwitchBlock, case: case_targets[switch, heads] |
    let direct = val_falls[switch, case], by_default = direct & default_only[switch, heads],
        next = direct - by_default + { t: Block | some d: by_default | t in val_falls[switch, d] } |
      some next implies (all use: targets[switch].indsOf[case] | some targets[switch][use.add[1]] & (case + next))
}

-- Forks ---------------------------------------------------------------------

/** The first operand of this block, in the order merge, continue, labels, that is among `wanted`. */
fun first_operand[block: Block, wanted: set Block]: set Block {
  some block.merge & wanted implies block.merge
  else some block.continue & wanted implies block.continue
  else block.branch[min[block.branch.wanted]]
}

/** In reverse postorder of a depth-first search, a comes before b. */
pred searched_before[a, b: Block] {
  a not in b.*forward
  b in a.^forward
  or b in EntryBlock.*{ p: Block, next: first_operand[p, p.forward & (a + b).*~forward] }
}

/** A switch has a selection merge. So has a conditional branch to two different blocks, unless its own
    merge instruction names one, or a merge instruction or a fork that the search lists earlier does. */
pred val_structured_selection {
  all source: reachable - SelectionHeader {
    source not in EndsInSwitch
    lone source.branches
    or some source.branches & dominates.source.(merge + continue)
    or (some earlier: reachable & (merge + continue + (EndsInSwitch + branch.Block.1) <: branches).(source.branches) |
          searched_before[earlier, source])
  }
}

pred Valid {
  every_module[Block]
  unique_merge[Block]
  continue_is_not_merge[Block]
  val_loop_is_not_its_merge
  shader implies {
    header_dominates_merge[reachable, dominates]
    back_edge_to_loop_header[reachable, dominates, back_edges]
    one_back_edge[reachable, back_edges]
    continue_dominates_back_edge[reachable, dominates, back_edges]
    val_back_edge_post_dominates_continue
    val_dead_loop_continues_dead
    val_dead_back_edge_to_loop_header
    val_selection_bounds
    val_loop_bounds
    val_continue_bounds
    val_continue_entry
    val_cases
    val_fall_through_order
    val_structured_selection
  }
  maximal_reconvergence implies reconvergent_predecessors[Block]
}

/** A switch label that is an enclosing loop's merge or continue target begins no case. */
module switch_may_leave_loop
open spirv

fun heads_within_loops: Block -> Block {
  { switch: SwitchBlock, t: switch.heads | no h: merge.t + continue.t | switch in h.loops }
}

pred Valid { all_rules[Block, reachable, dominates, post_dominates, back_edges, heads_within_loops] }

/** Switch order: as `spirv`, but a branch to the switch's merge block counts as falling into it. */
module order_merge_counts
open all_but

pred Valid {
  all_but_switch_order
  shader implies switch_order[reachable, (SwitchBlock & reachable) <: branches, falls]
}

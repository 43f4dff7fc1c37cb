/** Valid CFGs that no structured language could mean: `spirv-bmc run examples/oddities.als`. */
module oddities
open spirv

pred live_and_valid { Valid and Block = reachable }

pred merge_iterates_again { some h: LoopHeader | h.merge in back_edges.h }

pred continue_constructs_overlap {
  some a, b: LoopHeader {
    some a.continues & b.continues
    a.continues not in b.continues and b.continues not in a.continues
  }
}

pred fork_outside_every_construct {
  some b: Block - Block.(selections + loops + continues) | not lone b.branches
}

pred arm_jumps_into_other_arm {
  some h: SelectionHeader - SwitchBlock | some disj a, b: h.branches - h.merge | b in a.branches
}

merge_iterates_again: run { live_and_valid and merge_iterates_again } for 6 Block, 3 seq
continue_constructs_overlap: run { live_and_valid and continue_constructs_overlap } for 7 Block, 3 seq
fork_outside_every_construct: run { live_and_valid and fork_outside_every_construct } for 6 Block, 3 seq
arm_jumps_into_other_arm: run { live_and_valid and arm_jumps_into_other_arm } for 6 Block, 3 seq

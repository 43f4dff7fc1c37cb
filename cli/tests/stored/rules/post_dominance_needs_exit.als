/** Nothing post-dominates a block from which no structural path reaches an exit. */
module post_dominance_needs_exit
open spirv

fun exiting: set Block { (Block - branches.Block).*~structural_edges }

pred Valid { all_rules[Block, reachable, dominates, post_dominates :> exiting, back_edges, heads] }

/** No rule binds structurally unreachable blocks. */
module dead_blocks_free
open spirv

pred Valid { all_rules[reachable, reachable, dominates, post_dominates, back_edges, heads] }

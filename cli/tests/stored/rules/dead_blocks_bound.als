/** Every rule binds structurally unreachable blocks too. */
module dead_blocks_bound
open spirv

/** No path leads to an unreachable block, so every block is on all of them. */
fun dominates_vacuously: Block -> Block { dominates + Block -> (Block - reachable) }

pred Valid {
  all_rules[Block, Block, dominates_vacuously, post_dominates, back_edges, case_heads[Block]]
}

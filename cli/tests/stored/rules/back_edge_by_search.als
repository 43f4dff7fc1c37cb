/**
 * A back edge is a branch to an ancestor in any depth-first search.
 *
 * In a reducible graph those are the branches to a dominator. In an irreducible one
 * this takes, besides, every branch within a cycle that is entered at several blocks:
 * more than any one search finds, but the graph is invalid either way.
 */
module back_edge_by_search
open spirv

fun tangled: set Block {
  on_cycles[reachable <: structural_edges - retreating[structural_edges, dominates]]
}

fun search_back_edges: Block -> Block { back_edges + (tangled <: branches :> tangled) }

pred Valid { all_rules[Block, reachable, dominates, post_dominates, search_back_edges, heads] }

/**
 * What a conformance suite should cover.
 *
 * A feature is a relation: the branches that show it, or each block that shows it paired with itself.
 */
module features
open spirv

/** Some path from the entry to a return takes one of these branches, or meets one of these blocks. */
pred executed[feature: Block -> Block] {
  some reached[branches] <: feature :> (Block - branches.Block).*~branches
}

-- Nesting -------------------------------------------------------------------
-- Each `in_…` takes a header to the blocks directly in a construct of its own.
-- So `outermost.in_loop.in_case` is the blocks in a case in a loop, and in nothing else.

fun spans: Block -> Block { selections + loops + continues - iden }
fun parent: Block -> Block { spans - spans.spans }

fun outermost: set Block { reachable - Block.spans }
fun in_selection: Block -> Block { (Block - SwitchBlock) <: selections & parent }
fun in_case: Block -> Block { SwitchBlock <: selections & parent }
fun in_loop: Block -> Block { loops & parent }
fun in_continue: Block -> Block { continues & parent }

-- The kinds of exit ---------------------------------------------------------

fun exit_end: Block -> Block {
  { a: Block, b: a.branches | ends_selection[a, b, selections, loops, continues, cases] }
}
fun exit_break: Block -> Block { { a: Block, b: a.branches | some h: merge.b | innermost[h, loops, a] } }
fun exit_continue: Block -> Block { { a: Block, b: a.branches | some h: continue.b | innermost[h, loops, a] } }
fun exit_iterate: Block -> Block { back_edges }
fun exit_stop: Block -> Block { { a: Block, b: a.branches | stops_iterating[a, b, back_edges] } }
fun exit_switch_break: Block -> Block { { a: Block, b: a.branches | breaks_switch[a, b, selections, loops] } }
fun exit_fall: Block -> Block {
  { a: Block, b: a.branches | falls_through[a, b, heads, selections, loops, continues, cases] }
}
fun exit_return: Block -> Block { at[Block - branches.Block] }

-- Forms ---------------------------------------------------------------------

fun at[blocks: set Block]: Block -> Block { blocks <: iden }
fun forks: set Block { { b: Block - HeaderBlock | not lone b.branches } }
fun dead: set Block { Block - reached[branches] }
fun defaults: set Block { { t: Block | some s: heads.t | t in default_only[s, heads] } }
fun labelled: set Block { Block.heads - defaults }
fun repeated: set Block { { t: Block | some s: heads.t | not lone s.branch.t } }
fun falls_from[sources: set Block]: Block -> Block {
  { a: Block, b: a.exit_fall | some left[cases, a, b] & sources }
}

fun conditional_break: Block -> Block { forks <: exit_break }
fun conditional_continue: Block -> Block { forks <: exit_continue }
fun conditional_switch_break: Block -> Block { forks <: exit_switch_break }
fun conditional_selection_end: Block -> Block { forks <: exit_end }
fun conditional_fall: Block -> Block { forks <: exit_fall }
fun break_or_continue: Block -> Block { (forks & exit_continue.Block) <: exit_break }
fun equal_labels: Block -> Block { at[{ b: Block - EndsInSwitch | some b.branch[0] & b.branch[1] }] }

fun empty_arm: Block -> Block { (SelectionHeader - SwitchBlock) <: (branches & merge) }
fun arm_into_arm: Block -> Block {
  { a: Block, b: a.branches | some h: branches.b & SelectionHeader - SwitchBlock - a | a + b in h.selections }
}

fun fall_target_to_target: Block -> Block { falls_from[labelled] :> labelled }
fun fall_target_to_default: Block -> Block { falls_from[labelled] :> defaults }
fun fall_default_to_target: Block -> Block { falls_from[defaults] }
fun fall_through_default: Block -> Block { falls_from[defaults & Block.exit_fall] }
fun fall_twice: Block -> Block { falls_from[labelled & Block.exit_fall] }
fun fall_from_repeated_label: Block -> Block { falls_from[repeated] }
fun fall_to_repeated_label: Block -> Block { exit_fall :> repeated }
fun fall_from_merge_block: Block -> Block { Block.merge <: exit_fall }
fun fall_to_header: Block -> Block { exit_fall :> HeaderBlock }

fun switch_without_targets: Block -> Block { at[{ s: SwitchBlock | one s.branch }] }
fun default_is_merge: Block -> Block { { s: SwitchBlock, m: s.merge | m = default[s] } }
fun target_is_merge: Block -> Block { { s: SwitchBlock, m: s.merge | m in targets[s].elems } }
fun default_is_target: Block -> Block { { s: SwitchBlock, t: s.heads | t in default[s] & targets[s].elems } }

fun single_block_loop: Block -> Block { back_edges & iden }
fun header_is_continue_target: Block -> Block { (back_edges - iden) :> (continue & iden).Block }
fun test_in_header: Block -> Block { LoopHeader <: (branches & merge) }
fun test_in_back_edge_block: Block -> Block { (Block - LoopHeader) <: exit_stop }
fun header_goes_to_continue_target: Block -> Block { branches & continue - iden }
fun long_continue_construct: Block -> Block { (Block - Block.continue) <: back_edges }
fun back_edge_from_merge_block: Block -> Block { Block.merge <: back_edges }
fun continue_target_is_header: Block -> Block { at[Block.(continue - iden) & HeaderBlock] }
fun merge_block_is_header: Block -> Block { at[Block.merge & HeaderBlock] }
fun endless_loop: Block -> Block { at[(LoopHeader - dead) - (Block - branches.Block).*~branches] }

fun dead_selection_merge: Block -> Block { at[(SelectionHeader - SwitchBlock - dead) & merge.dead] }
fun dead_switch_merge: Block -> Block { at[(SwitchBlock - dead) & merge.dead] }
fun dead_loop_merge: Block -> Block { at[(LoopHeader - dead) & merge.dead] }
fun dead_continue_target: Block -> Block { at[(LoopHeader - dead) & continue.dead] }
fun dead_merge_and_continue_target: Block -> Block { dead_loop_merge & dead_continue_target }
fun dead_merge_is_header: Block -> Block { at[merge.(dead & HeaderBlock) - dead] }
fun dead_merge_goes_on: Block -> Block { at[merge.(dead & branches.(Block - dead)) - dead] }
fun dead_continue_is_header: Block -> Block { at[continue.(dead & HeaderBlock) - dead] }

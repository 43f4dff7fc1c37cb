/**
 * What a conformance suite should cover.
 *
 * A feature is a relation: the branches that show it, or each block that shows it paired with itself.
 * `suite` finds the features by the tags in the doc comments, which docs/conformance.md explains.
 */
module features
open spirv

pred present[feature: Block -> Block] { some feature }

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
fun inside[blocks: set Block, nesting: Block -> Block]: set Block { blocks.nesting }

/** @nesting selection */
fun in_selection: Block -> Block { (Block - SwitchBlock) <: selections & parent }
/** @nesting case */
fun in_case: Block -> Block { SwitchBlock <: selections & parent }
/** @nesting loop */
fun in_loop: Block -> Block { loops & parent }
/** @nesting continue */
fun in_continue: Block -> Block { continues & parent }

-- The kinds of exit ---------------------------------------------------------
-- Each is a feature once for each nesting that it can be taken from.

fun exit_from[blocks: set Block, exit: Block -> Block]: Block -> Block { (blocks - HeaderBlock) <: exit }

/** @exit end from innermost selection */
fun exit_end: Block -> Block {
  { a: Block, b: a.branches | ends_selection[a, b, selections, loops, continues, cases] }
}
/** @exit fall from innermost case */
fun exit_fall: Block -> Block {
  { a: Block, b: a.branches | falls_through[a, b, heads, selections, loops, continues, cases] }
}
/** @exit iterate from innermost continue */
fun exit_iterate: Block -> Block { back_edges }
/** @exit stop from innermost continue */
fun exit_stop: Block -> Block { { a: Block, b: a.branches | stops_iterating[a, b, back_edges] } }
/** @exit break from any loop */
fun exit_break: Block -> Block { { a: Block, b: a.branches | some h: merge.b | innermost[h, loops, a] } }
/** @exit continue from any loop */
fun exit_continue: Block -> Block { { a: Block, b: a.branches | some h: continue.b | innermost[h, loops, a] } }
/** @exit switch_break from any case */
fun exit_switch_break: Block -> Block { { a: Block, b: a.branches | breaks_switch[a, b, selections, loops] } }
/** @exit return */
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

/** @feature */
fun conditional_break: Block -> Block { forks <: exit_break }
/** @feature */
fun conditional_continue: Block -> Block { forks <: exit_continue }
/** @feature */
fun conditional_switch_break: Block -> Block { forks <: exit_switch_break }
/** @feature */
fun conditional_selection_end: Block -> Block { forks <: exit_end }
/** @feature */
fun conditional_fall: Block -> Block { forks <: exit_fall }
/** @feature */
fun break_or_continue: Block -> Block { (forks & exit_continue.Block) <: exit_break }
/** @feature before 1.6 */
fun equal_labels: Block -> Block { at[{ b: Block - EndsInSwitch | some b.branch[0] & b.branch[1] }] }

/** @feature */
fun empty_arm: Block -> Block { (SelectionHeader - SwitchBlock) <: (branches & merge) }
/** @feature */
fun arm_into_arm: Block -> Block {
  { a: Block, b: a.branches | some h: branches.b & SelectionHeader - SwitchBlock - a | a + b in h.selections }
}

/** @feature */
fun arms_join_early: Block -> Block {
  branches :> { b: Block - LoopHeader - Block.(merge + continue + heads) | not lone branches.b }
}
/** @feature */
fun fork_into_arm: Block -> Block { forks <: arm_into_arm }
/** @feature */
fun fork_in_arms_that_join: Block -> Block { forks <: arms_join_early - arm_into_arm }
/** @feature */
fun arms_join_at_loop: Block -> Block { (branches - back_edges) :> { h: LoopHeader | not lone (branches - back_edges).h } }

/** @feature */
fun fall_target_to_target: Block -> Block { falls_from[labelled] :> labelled }
/** @feature */
fun fall_target_to_default: Block -> Block { falls_from[labelled] :> defaults }
/** @feature */
fun fall_default_to_target: Block -> Block { falls_from[defaults] }
/** @feature */
fun fall_through_default: Block -> Block { falls_from[defaults & Block.exit_fall] }
/** @feature */
fun fall_twice: Block -> Block { falls_from[labelled & Block.exit_fall] }
/** @feature */
fun fall_from_repeated_label: Block -> Block { falls_from[repeated] }
/** @feature */
fun fall_to_repeated_label: Block -> Block { exit_fall :> repeated }
/** @feature */
fun fall_from_merge_block: Block -> Block { Block.merge <: exit_fall }
/** @feature */
fun fall_to_header: Block -> Block { exit_fall :> HeaderBlock }

/** @feature */
fun switch_without_targets: Block -> Block { at[{ s: SwitchBlock | one s.branch }] }
/** @feature */
fun default_is_merge: Block -> Block { { s: SwitchBlock, m: s.merge | m = default[s] } }
/** @feature */
fun target_is_merge: Block -> Block { { s: SwitchBlock, m: s.merge | m in targets[s].elems } }
/** @feature */
fun default_is_target: Block -> Block { { s: SwitchBlock, t: s.heads | t in default[s] & targets[s].elems } }

/** @feature */
fun single_block_loop: Block -> Block { back_edges & iden }
/** @feature */
fun header_is_continue_target: Block -> Block { (back_edges - iden) :> (continue & iden).Block }
/** @feature */
fun test_in_header: Block -> Block { LoopHeader <: (branches & merge) }
/** @feature */
fun test_in_back_edge_block: Block -> Block { (Block - LoopHeader) <: exit_stop }
/** @feature */
fun header_goes_to_continue_target: Block -> Block { branches & continue - iden }
/** @feature */
fun long_continue_construct: Block -> Block { (Block - Block.continue) <: back_edges }
/** @feature */
fun back_edge_from_merge_block: Block -> Block { Block.merge <: back_edges }
/** @feature */
fun continue_target_is_header: Block -> Block { at[Block.(continue - iden) & HeaderBlock] }
/** @feature */
fun merge_block_is_header: Block -> Block { at[Block.merge & HeaderBlock] }
/** @feature */
fun endless_loop: Block -> Block { at[(LoopHeader - dead) - (Block - branches.Block).*~branches] }

/** @feature */
fun endless_loop_in_selection: Block -> Block { (SelectionHeader - SwitchBlock).selections <: endless_loop }
/** @feature */
fun endless_loop_in_case: Block -> Block { Block.cases <: endless_loop }
/** @feature */
fun endless_loop_in_loop: Block -> Block { Block.(loops - iden) <: endless_loop }
/** @feature */
fun endless_loop_in_continue: Block -> Block { Block.(continues - iden) <: endless_loop }
/** @feature */
fun endless_single_block_loop: Block -> Block { endless_loop & single_block_loop }
/** @feature */
fun single_block_loops_in_a_row: Block -> Block { single_block_loop.(branches - iden).single_block_loop }
/** @feature */
fun single_block_loop_into_endless_one: Block -> Block { single_block_loops_in_a_row.endless_loop }
/** @feature */
fun single_block_loop_as_case: Block -> Block { Block.heads <: single_block_loop }
/** @feature */
fun single_block_loop_as_continue_target: Block -> Block { Block.(continue - iden) <: single_block_loop }

/** @feature */
fun dead_selection_merge: Block -> Block { at[(SelectionHeader - SwitchBlock - dead) & merge.dead] }
/** @feature */
fun dead_switch_merge: Block -> Block { at[(SwitchBlock - dead) & merge.dead] }
/** @feature */
fun dead_loop_merge: Block -> Block { at[(LoopHeader - dead) & merge.dead] }
/** @feature */
fun dead_continue_target: Block -> Block { at[(LoopHeader - dead) & continue.dead] }
/** @feature */
fun dead_merge_and_continue_target: Block -> Block { dead_loop_merge & dead_continue_target }
/** @feature */
fun dead_merge_is_header: Block -> Block { at[merge.(dead & HeaderBlock) - dead] }
/** @feature */
fun dead_merge_goes_on: Block -> Block { at[merge.(dead & branches.(Block - dead)) - dead] }
/** @feature */
fun dead_continue_is_header: Block -> Block { at[continue.(dead & HeaderBlock) - dead] }

-- Places --------------------------------------------------------------------
-- A suite has each ingredient of programs in each of these that can take it.

/** @place */
fun place_outermost: Block -> Block { at[outermost - HeaderBlock] }
/** @place */
fun place_selection_header: Block -> Block { at[SelectionHeader - SwitchBlock] }
/** @place */
fun place_arm: Block -> Block { at[Block.in_selection] }
/** @place */
fun place_switch_header: Block -> Block { at[SwitchBlock] }
/** @place */
fun place_case: Block -> Block { at[Block.in_case] }
/** @place */
fun place_falling_case: Block -> Block { at[exit_fall.Block] }
/** @place */
fun place_loop_header: Block -> Block { at[LoopHeader] - single_block_loop }
/** @place */
fun place_loop_body: Block -> Block { at[Block.in_loop] }
/** @place */
fun place_break_block: Block -> Block { at[exit_break.Block - LoopHeader] }
/** @place */
fun place_continue_construct: Block -> Block { at[Block.in_continue] }
/** @place */
fun place_single_block_loop: Block -> Block { single_block_loop }
/** @place */
fun place_merge_block: Block -> Block { at[Block.merge] }

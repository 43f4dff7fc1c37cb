/**
 * The control-flow rules of SPIR-V 1.6, under the default readings.
 *
 * One predicate a rule, in the order of the specification within each group.
 * The groups and `Valid` are at the end. `constructs` explains the parameters.
 */
module spirv
open vocabulary
open constructs

-- Every module --------------------------------------------------------------

/** No branch goes to the entry block.
    @section 2.16.1 */
pred entry_not_targeted[written: set Block] {
  all source: written | EntryBlock not in source.branches
}

/** A block is laid out before the blocks that it dominates along branch edges.
    @section 2.16.1 */
pred block_order {
  -- Layout is transitive, so the nearest dominator speaks for all of them.
  all dominator: Block, dominated: dominator.(immediate_dominance[branches]) |
    dominator->dominated in precedes
}

/** A loop header ends in OpBranch or OpBranchConditional, and a selection header
    in OpBranchConditional or OpSwitch.
    @section OpLoopMerge, OpSelectionMerge */
pred merge_matches_terminator[written: set Block] {
  all header: HeaderBlock & written |
    header in LoopHeader
      implies (some header.branch and header not in EndsInSwitch)
      else (#header.branch = 2 or header in EndsInSwitch)
}

/** The two labels of an OpBranchConditional differ.
    @section OpBranchConditional */
pred distinct_labels[written: set Block] {
  all source: written - EndsInSwitch | no source.branch[0] & source.branch[1]
}

-- 2.11.1: declarations ------------------------------------------------------

/** No two headers name the same merge block.
    @section 2.11.1
    @explain `merge.(header.merge)` have the same merge block, `header.merge` */
pred unique_merge[written: set Block] {
  all header: HeaderBlock & written, other_header: merge.(header.merge) & written |
    other_header = header
}

/** A header strictly dominates its merge block.
    @section 2.11.1
    @dominance header merge_block */
pred header_dominates_merge[live: set Block, dom: Block -> Block] {
  all header: HeaderBlock & live, merge_block: header.merge |
    merge_block in header.dom - header
}

/** Every cycle is closed by a back edge, and every back edge goes to a loop header.
    @section 2.11.1, 2.16.2 */
pred back_edge_to_loop_header[live: set Block, dom, back: Block -> Block] {
  all source: live, target: source.back | target in LoopHeader

  let forward = live <: structural_edges - retreating[structural_edges, dom] |
    all on_cycle: Block | on_cycle not in on_cycles[forward]
}

/** Exactly one block has a back edge to each loop header.
    @section 2.11.1 */
pred one_back_edge[live: set Block, back: Block -> Block] {
  all header: LoopHeader & live | one back.header
}

/** A loop's continue target is not also its merge block.
    @section 2.11.1 */
pred continue_is_not_merge[written: set Block] {
  all header: LoopHeader & written | header.continue != header.merge
}

/** A loop header dominates its continue target.
    @section 2.11.1
    @dominance header continue_target */
pred header_dominates_continue[live: set Block, dom: Block -> Block] {
  all header: LoopHeader & live, continue_target: header.continue |
    continue_target in header.dom
}

/** A loop's continue target dominates its back-edge block.
    @section 2.11.1
    @dominance continue_target back_edge_block */
pred continue_dominates_back_edge[live: set Block, dom, back: Block -> Block] {
  all header: LoopHeader & live, continue_target: header.continue, back_edge_block: back.header |
    back_edge_block in continue_target.dom
}

/** A loop's back-edge block post-dominates its continue target.
    @section 2.11.1
    @post-dominance back_edge_block continue_target */
pred back_edge_post_dominates_continue[live: set Block, pdom, back: Block -> Block] {
  all header: LoopHeader & live, continue_target: header.continue, back_edge_block: back.header |
    continue_target in back_edge_block.pdom
}

-- 2.11.3: the ways out of a construct, for a branch from a to b --------------

pred leaves_a_construct[a, b: Block, selections, loops, continues, cases: Block -> Block] {
  some left[selections, a, b] + left[loops, a, b] + left[continues, a, b] + left[cases, a, b]
}

-- To the merge of a selection that is the innermost construct of any kind.
pred ends_selection[a, b: Block, selections, loops, continues, cases: Block -> Block] {
  some h: merge.b - SwitchBlock {
    innermost[h, selections, a]
    within_all[h.selections, loops, a]
    within_all[h.selections, continues, a]
    within_all[h.selections, cases, a]
  }
}

-- To the merge or the continue target of the innermost loop.
pred breaks_or_continues[a, b: Block, loops: Block -> Block] {
  some h: merge.b + continue.b | innermost[h, loops, a]
}

-- A back edge that leaves nothing but its own loop's continue construct.
pred iterates[a, b: Block, back, selections, loops, continues, cases: Block -> Block] {
  b in a.back
  left[continues, a, b] in b
  no left[selections, a, b] + left[loops, a, b] + left[cases, a, b]
}

-- From a back-edge block to the merge of its loop.
pred stops_iterating[a, b: Block, back: Block -> Block] {
  b in (a.back & LoopHeader).merge
}

-- To the merge of the innermost switch, without leaving a loop.
pred breaks_switch[a, b: Block, selections, loops: Block -> Block] {
  some h: merge.b | innermost[h, SwitchBlock <: selections, a]
  no left[loops, a, b]
}

-- From one case to another of the same switch, leaving nothing else.
pred falls_through[a, b: Block, heads, selections, loops, continues, cases: Block -> Block] {
  one left[cases, a, b]
  left[cases, a, b] in heads.b.heads
  no left[selections, a, b] + left[loops, a, b] + left[continues, a, b]
}

pred permitted_exit[a, b: Block, back, heads, selections, loops, continues, cases: Block -> Block] {
  breaks_or_continues[a, b, loops]
  or ends_selection[a, b, selections, loops, continues, cases]
  or iterates[a, b, back, selections, loops, continues, cases]
  or stops_iterating[a, b, back]
  or breaks_switch[a, b, selections, loops]
  or falls_through[a, b, heads, selections, loops, continues, cases]
}

-- 2.11.3: constructs --------------------------------------------------------

/** A branch leaves a construct only to end the innermost selection, to break or
    continue the innermost loop, to start or skip the next iteration, to break the
    innermost switch, or to fall into another case.
    @section 2.11.3
    @explain `source` -> `target` leaves the selection or switch headed by `left[selections, source, target]`
    @explain `source` -> `target` leaves the loop headed by `left[loops, source, target]`
    @explain `source` -> `target` leaves the continue construct of the loop `left[continues, source, target]`
    @explain `source` -> `target` leaves the case that begins at `left[cases, source, target]`
    @explain the exits open to `source` are
      `{ exit: Block.(merge + continue + heads + back) |
         leaves_a_construct[source, exit, selections, loops, continues, cases]
         and permitted_exit[source, exit, back, heads, selections, loops, continues, cases] }` */
pred structured_exit[live: set Block, back, heads, selections, loops, continues, cases: Block -> Block] {
  all source: live, target: source.branches |
    leaves_a_construct[source, target, selections, loops, continues, cases]
      implies permitted_exit[source, target, back, heads, selections, loops, continues, cases]
}

/** A branch out of a continue construct goes to the header or the merge block of its loop.
    @section 2.11.3
    @explain the exits open to `source` are `header + header.merge` */
pred continue_exit[continues: Block -> Block] {
  all header: LoopHeader, source: header.continues, target: source.branches - header.continues |
    target in header + header.merge
}

/** Back edges aside, a continue target is branched to only from its loop construct.
    @section 2.11.3 */
pred continue_entry[live: set Block, back, loops: Block -> Block] {
  all header: LoopHeader & live, continue_target: header.continue,
      source: (branches - back).continue_target & live |
    source in header.loops
    or (header = continue_target and header in back.header)   -- a single-block loop
}

/** A construct that holds the header of another also holds its merge block.
    @section 2.11.3 */
pred nested_merge[selections, loops, continues, cases: Block -> Block] {
  -- Taking away `header` excuses its own construct, and its own continue construct.
  all header: HeaderBlock, merge_block: header.merge, enclosing: Block {
    enclosing not in
        left[selections, header, merge_block] + left[loops, header, merge_block]
      + left[continues, header, merge_block] - header
      + left[cases, header, merge_block]
  }
}

/** A branch into a selection, switch or loop construct goes to its header.
    @section 2.11.3 */
pred entry_at_header[live: set Block, selections, loops: Block -> Block] {
  all source: live, target: source.branches, header: left[selections + loops, target, source] |
    target = header
}

-- 2.11.3: switches ----------------------------------------------------------
-- `falls` is t->b when the case that begins at t branches to b.

/** A switch header dominates each of its case constructs.
    @section 2.11.3
    @dominance switch case */
pred switch_dominates_cases[dom, heads, cases: Block -> Block] {
  all switch: SwitchBlock, case: switch.heads | case.cases in switch.dom
}

/** A case falls into at most one other case of its switch.
    @section 2.11.3 */
pred one_fall_through_out[heads, falls: Block -> Block] {
  all switch: SwitchBlock, case: switch.heads | lone case.falls & switch.heads
}

/** At most one other case of its switch falls into a case.
    @section 2.11.3 */
pred one_fall_through_in[heads, falls: Block -> Block] {
  all switch: SwitchBlock, case: switch.heads | lone falls.case & switch.heads
}

/** When one target's case falls into another's, the last use of the first label is
    directly before the first use of the second.
    @section 2.11.3 */
pred fall_through_order[heads, falls: Block -> Block] {
  all switch: SwitchBlock, case: case_targets[switch, heads],
      next_case: case.falls & case_targets[switch, heads] |
    last_before_first[switch, case, next_case]
}

/** Two targets linked by falling into the default case and out again are ordered
    likewise, unless the default's block is itself a target.
    @section 2.11.3 */
pred default_fall_through_order[heads, falls: Block -> Block] {
  all switch: SwitchBlock, case: falls.(default_only[switch, heads]) & case_targets[switch, heads],
      next_case: default_only[switch, heads].falls & case_targets[switch, heads] |
    last_before_first[switch, case, next_case]
}

/** The targets of a switch that have the same label stand together.
    @section 2.11.3 */
pred consecutive_labels[live: set Block] {
  all switch: SwitchBlock & live, label: targets[switch].elems |
    let uses = targets[switch].indsOf[label] | min[uses].add[#uses] = max[uses].add[1]
}

-- Shaders -------------------------------------------------------------------

pred selection_is_excused[source: Block, live: set Block] {
  source not in EndsInSwitch
  lone source.branches or some source.branches & live.(merge + continue)
}

/** An OpSwitch has an OpSelectionMerge. So has a conditional branch to two different
    blocks, unless one of them is a merge block or a continue target.
    @section 2.16.2 */
pred structured_selection[live: set Block] {
  all source: live - SelectionHeader | selection_is_excused[source, live]
}

/** Only a loop header, merge block, continue target or switch label has several predecessors.
    @section SPV_KHR_maximal_reconvergence */
pred reconvergent_predecessors[live: set Block] {
  all join: live - LoopHeader - live.(merge + continue) - (EndsInSwitch & live).branches |
    lone branches.join & live
}

-- Groups --------------------------------------------------------------------
-- Another reading conjoins these with other arguments, or replaces one.

pred every_module[written: set Block] {
  entry_not_targeted[written]
  block_order
  merge_matches_terminator[written]
  (since_1_6 or maximal_reconvergence) implies distinct_labels[written]
}

pred merge_declarations[written, live: set Block, dom: Block -> Block] {
  unique_merge[written]
  header_dominates_merge[live, dom]
}

pred loop_declarations[written, live: set Block, dom, pdom, back: Block -> Block] {
  one_back_edge[live, back]
  continue_is_not_merge[written]
  header_dominates_continue[live, dom]
  continue_dominates_back_edge[live, dom, back]
  back_edge_post_dominates_continue[live, pdom, back]
}

pred nesting[live: set Block, back, selections, loops, continues, cases: Block -> Block] {
  continue_exit[continues]
  continue_entry[live, back, loops]
  nested_merge[selections, loops, continues, cases]
  entry_at_header[live, selections, loops]
}

pred fall_through_limits[heads, falls: Block -> Block] {
  one_fall_through_out[heads, falls]
  one_fall_through_in[heads, falls]
}

pred switch_order[live: set Block, heads, falls: Block -> Block] {
  fall_through_order[heads, falls]
  default_fall_through_order[heads, falls]
  consecutive_labels[live]
}

-- All of section 2.11.
pred structured_control_flow[written, live: set Block, dom, pdom, back, heads: Block -> Block] {
  let selections = selection_constructs[live, dom],
      continues = continue_constructs[live, dom, pdom, back],
      loops = loop_constructs[live, dom, continues],
      cases = case_constructs[heads, dom],
      falls = case_successors[cases]
  {
    merge_declarations[written, live, dom]
    back_edge_to_loop_header[live, dom, back]
    loop_declarations[written, live, dom, pdom, back]
    structured_exit[live, back, heads, selections, loops, continues, cases]
    nesting[live, back, selections, loops, continues, cases]
    switch_dominates_cases[dom, heads, cases]
    fall_through_limits[heads, falls]
    switch_order[live, heads, falls]
  }
}

pred all_rules[written, live: set Block, dom, pdom, back, heads: Block -> Block] {
  every_module[written]
  shader implies {
    structured_control_flow[written, live, dom, pdom, back, heads]
    structured_selection[live]
  }
  maximal_reconvergence implies reconvergent_predecessors[live]
}

pred Valid {
  all_rules[Block, reachable, dominates, post_dominates, back_edges, heads]
}

/**
 * Back edges and constructs: SPIR-V 1.6, sections 2.2.5 and 2.11.2.
 *
 * What the text leaves open is a parameter, here and in the rules:
 *
 *   live     the blocks that the rules bind
 *   written  the blocks bound by those few rules that need no path to a block
 *   dom      a->b when a dominates b, so `a.dom` is all that a dominates
 *   pdom     a->b when a post-dominates b
 *   back     the back edges, so `back.h` is the back-edge block of loop h
 *   heads    s->t when t begins a case of switch s
 */
module constructs
open vocabulary

-- The default reading of each parameter -------------------------------------

fun reachable: set Block { reached[structural_edges] }

fun dominates: Block -> Block { dominance[structural_edges] }

fun post_dominates: Block -> Block { post_dominance[structural_edges] }

fun back_edges: Block -> Block { retreating[branches, dominates] }

/** The edges whose target dominates their source. */
fun retreating[edges, dom: Block -> Block]: Block -> Block {
  { source: Block, target: source.edges | source in target.dom }
}

-- Constructs ----------------------------------------------------------------
-- Each kind of construct is a relation from the block that declares one to the
-- blocks in it. So `h.loops` is the loop construct of header h, and `loops.b`
-- is the headers of the loop constructs around b.

/** Selection and switch constructs, by header. */
fun selection_constructs[live: set Block, dom: Block -> Block]: Block -> Block {
  { h: SelectionHeader & live, b: Block | b in h.dom - h.merge.dom }
}

/** Continue constructs, by the header of their loop. */
fun continue_constructs[live: set Block, dom, pdom, back: Block -> Block]: Block -> Block {
  { h: LoopHeader & live, b: Block | b in h.continue.dom & back.h.pdom }
}

/** Loop constructs, by header. */
fun loop_constructs[live: set Block, dom, continues: Block -> Block]: Block -> Block {
  { h: LoopHeader & live, b: Block | b in h.dom - h.merge.dom - h.continues }
}

/** From each switch to the blocks that begin its cases: every label but its merge. */
fun case_heads[live: set Block]: Block -> Block {
  (SwitchBlock & live) <: (branches - merge)
}

/** Case constructs, by the block that begins them. */
fun case_constructs[heads, dom: Block -> Block]: Block -> Block {
  { t: Block.heads, b: Block | b in t.dom - heads.t.merge.dom }
}

-- Nesting -------------------------------------------------------------------

/** The constructs of one kind that hold a but not b. */
fun left[kind: Block -> Block, a, b: Block]: set Block { kind.a - kind.b }

/** Every construct of this kind around b holds all of `blocks`. */
pred within_all[blocks: set Block, kind: Block -> Block, b: Block] {
  all outer: kind.b | blocks in outer.kind
}

/** Of the constructs of this kind around b, that of h is the smallest. */
pred innermost[h: Block, kind: Block -> Block, b: Block] {
  b in h.kind and within_all[h.kind, kind, b]
}

-- Switches ------------------------------------------------------------------

/** The Target operands of a switch, in order. The Default operand is not one. */
fun targets[switch: Block]: Int -> Block { switch.branch.rest }

fun default[switch: Block]: lone Block { switch.branch.first }

/** From the head of each case to the other blocks that the case branches to. */
fun case_successors[cases: Block -> Block]: Block -> Block {
  { t: cases.Block, b: Block | b in t.cases.branches - t }
}

/** The targets of a switch that begin one of its cases. */
fun case_targets[switch: Block, heads: Block -> Block]: set Block {
  targets[switch].elems & switch.heads
}

/** The default of a switch, if it begins a case and is not also a target. */
fun default_only[switch: Block, heads: Block -> Block]: lone Block {
  default[switch] & switch.heads - targets[switch].elems
}

/** In the targets of this switch, the last t1 stands directly before the first t2. */
pred last_before_first[switch, t1, t2: Block] {
  targets[switch].lastIdxOf[t1].add[1] = targets[switch].idxOf[t2]
}

-- The constructs under the default readings ---------------------------------
-- For queries, and for readings that change a rule but no definition. Inside
-- a rule, a parameter of the same name hides each of these.

fun heads: Block -> Block { case_heads[reachable] }
fun selections: Block -> Block { selection_constructs[reachable, dominates] }
fun continues: Block -> Block { continue_constructs[reachable, dominates, post_dominates, back_edges] }
fun loops: Block -> Block { loop_constructs[reachable, dominates, continues] }
fun cases: Block -> Block { case_constructs[heads, dominates] }
fun falls: Block -> Block { case_successors[cases] }

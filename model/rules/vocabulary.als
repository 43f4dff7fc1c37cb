/**
 * What a control-flow graph is made of, and the graph theory that the rules use.
 * Terms follow SPIR-V 1.6, section 2.2.5.
 */
module vocabulary

-- The blocks of one function ------------------------------------------------

sig Block {
  branch: seq Block,    -- the terminator's labels in operand order, default first
  precedes: set Block   -- the blocks laid out after this one
}
one sig EntryBlock in Block {}
sig EndsInSwitch in Block {}
sig EndsInReturn in Block {}   -- OpReturn or OpReturnValue, and no other exit

abstract sig HeaderBlock extends Block { merge: one Block }
sig LoopHeader extends HeaderBlock { continue: one Block }
sig SelectionHeader extends HeaderBlock {}
sig SwitchBlock in SelectionHeader {}

fact terminators {
  SwitchBlock = SelectionHeader & EndsInSwitch
  all b: EndsInSwitch | some b.branch
  all b: EndsInReturn | no b.branch
  all b: Block - EndsInSwitch | no b.branch[2]
}

fact layout {
  precedes + ~precedes = Block->Block - iden
  precedes.precedes in precedes
  no precedes.EntryBlock
}

-- The environment -----------------------------------------------------------
-- spirv-bmc takes these from the module or the command line. The bodies are
-- what the Alloy Analyzer sees: a SPIR-V 1.6 shader.

pred shader {}
pred since_1_6 {}
pred maximal_reconvergence { some none }

-- Edges ---------------------------------------------------------------------

fun branches: Block -> Block { { a, b: Block | b in a.branch.elems } }

fun structural_edges: Block -> Block { branches + merge + continue }

-- Graph theory, over any choice of edges ------------------------------------
-- The engines compute `dominance`, `immediate_dominance`, `post_dominance` and
-- `on_cycles` by faster means. An edited copy gets those means for each of the
-- four whose meaning is unchanged.

fun reached[edges: Block -> Block]: set Block { EntryBlock.*edges }

/** Where paths lead from `start` if they never meet `avoided`. */
fun reached_avoiding[start, avoided: set Block, edges: Block -> Block]: set Block {
  (start - avoided).*(edges :> (Block - avoided))
}

/** a->b: there are paths from the entry to b, and each one meets a. */
fun dominance[edges: Block -> Block]: Block -> Block {
  { a, b: reached[edges] | b not in reached_avoiding[EntryBlock, a, edges] }
}

/** a->b: a is the nearest of the other blocks that dominate b. */
fun immediate_dominance[edges: Block -> Block]: Block -> Block {
  let strict = dominance[edges] - iden | strict - strict.strict
}

/** a->b: each path from b to an exit meets a. With no such path, any a will do. */
fun post_dominance[edges: Block -> Block]: Block -> Block {
  let exits = Block - branches.Block |
    { a, b: Block | b not in reached_avoiding[exits, a, ~edges] }
}

fun on_cycles[edges: Block -> Block]: set Block { { b: Block | b in b.^edges } }

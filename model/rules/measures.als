/**
 * Measures of a CFG, to steer a search by.
 *
 * `--where` knows these names under every rule set that does not define them itself.
 */
module measures
open constructs

/** The blocks on some path of branches from the entry to an exit. */
fun runnable: set Block { reached[branches] & (Block - branches.Block).*~branches }

/** The runnable blocks that branch to two or more blocks. */
fun forks: set Block { { b: runnable | not lone b.branches } }

fun if_headers: set Block { runnable & SelectionHeader - SwitchBlock }
fun switch_headers: set Block { runnable & SwitchBlock }
fun loop_headers: set Block { runnable & LoopHeader }

/** From each runnable block to the headers around it, so `#b.around` is how deep it is nested. */
fun around: Block -> Block { runnable <: ~(selections + loops + continues) - iden }

/** From the head of a case to the head of the case that it falls through to. */
fun fall_throughs: Block -> Block { { t: Block.heads & runnable, next: t.falls & heads.t.heads | next != t } }

/** The branches from the body of a loop to its merge block. */
fun loop_breaks: Block -> Block { { a: runnable, b: a.branches | some a.around & loops.a & merge.b } }

/** The branches to the continue target of a loop from a selection within it. */
fun loop_continues: Block -> Block {
  { a: runnable, b: a.branches | some h: continue.b & loops.a | some h.loops & a.around & SelectionHeader }
}

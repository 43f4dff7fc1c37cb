/** Fall-through as the one sentence of SPIR-V 1.5 saw it, for the wordings that grew from it. */
module falls_to
open all_but

/** The cases among `labels` that case t1 falls into, directly or by way of the default. */
fun fallen_into[switch, t1: Block, labels: set Block, heads, falls: Block -> Block]: set Block {
  (t1.falls + (t1.falls & default[switch] & switch.heads).falls) & labels
}

/** The targets that target t1 falls into. */
fun next_targets[switch, t1: Block]: set Block {
  fallen_into[switch, t1, case_targets[switch, heads], heads, falls]
}

/** What stands directly after each use of t1 in a list. */
fun after_each[list: Int -> Block, t1: Block]: Int -> Block { list.indsOf[t1] <: list.rest }

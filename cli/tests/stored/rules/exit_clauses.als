/** The list of exits in section 2.11.3 taken one construct at a time, as it is worded. */
module exit_clauses
open all_but

-- For a branch from a to b, the constructs of each kind for which some clause allows it.

fun fitting_selections[a, b: Block]: set Block {
  { h: merge.b | h in SwitchBlock
      implies breaks_switch[a, b, selections, loops]
      else ends_selection[a, b, selections, loops, continues, cases] }
}

fun fitting_loops[a, b: Block]: set Block {
  { h: merge.b + continue.b | innermost[h, loops, a] }
}

fun fitting_continues[a, b: Block]: set Block {
  { h: a.back_edges | b in h + h.merge }
}

fun fitting_cases[a, b: Block]: set Block {
  { t: left[cases, a, b] | b in heads.t.branches }
}

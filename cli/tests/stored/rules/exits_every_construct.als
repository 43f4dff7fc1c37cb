/** An exit must fit a clause for every construct that it leaves. This bans `if (c) break;`. */
module exits_every_construct
open exit_clauses

/** For each construct that a branch leaves, one of the listed exits allows it.
    @section 2.11.3 */
pred exit_fits_every_construct {
  all source: reachable, target: source.branches {
    left[selections, source, target] in fitting_selections[source, target]
    left[loops, source, target] in fitting_loops[source, target]
    left[continues, source, target] in fitting_continues[source, target]
    left[cases, source, target] in fitting_cases[source, target]
  }
}

pred Valid {
  all_but_structured_exit
  shader implies exit_fits_every_construct
}

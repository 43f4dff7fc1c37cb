/** An exit need only fit a clause for one of the constructs that it leaves. */
module exits_any_construct
open exit_clauses

/** For some construct that a branch leaves, one of the listed exits allows it.
    @section 2.11.3 */
pred exit_fits_some_construct {
  all source: reachable, target: source.branches |
    leaves_a_construct[source, target, selections, loops, continues, cases] implies (
      some left[loops, source, target] & fitting_loops[source, target]
      or some left[selections, source, target] & fitting_selections[source, target]
      or some left[continues, source, target] & fitting_continues[source, target]
      or some fitting_cases[source, target]
    )
}

pred Valid {
  all_but_structured_exit
  shader implies exit_fits_some_construct
}

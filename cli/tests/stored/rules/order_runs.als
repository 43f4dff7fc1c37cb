/** Switch order: a label that falls through has one run, directly before a run of the next (second proposal). */
module order_runs
open falls_to

/** When one target's case falls into another's, the first label has a single run, and the
    second label follows it.
    @section 2.11 */
pred run_precedes {
  all switch: SwitchBlock, case: case_targets[switch, heads], next_case: next_targets[switch, case] |
    let list = targets[switch] {
      list.subseq[list.idxOf[case], list.lastIdxOf[case]].elems = case
      list.rest[list.lastIdxOf[case]] = next_case
    }
}

pred Valid {
  all_but_switch_order
  shader implies run_precedes
}

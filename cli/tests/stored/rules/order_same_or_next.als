/** Switch order: every use of a label stands before itself or the label it falls into (first proposal). */
module order_same_or_next
open falls_to

/** When one target's case falls into another's, every use of the first label is directly
    before a use of either.
    @section 2.11 */
pred same_or_next_follows {
  all switch: SwitchBlock, case: case_targets[switch, heads], next_case: next_targets[switch, case] {
    targets[switch].last != case
    after_each[targets[switch], case].elems in case + next_case
  }
}

pred Valid {
  all_but_switch_order
  shader implies same_or_next_follows
}

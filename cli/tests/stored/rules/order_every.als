/** Switch order: every use of a label stands directly before the label it falls into. */
module order_every
open falls_to

/** When one target's case falls into another's, every use of the first label is directly
    before a use of the second.
    @section 2.11 */
pred every_use_precedes {
  all switch: SwitchBlock, case: case_targets[switch, heads], next_case: next_targets[switch, case] |
    targets[switch].indsOf[case] -> next_case in targets[switch].rest
}

pred Valid {
  all_but_switch_order
  shader implies every_use_precedes
}

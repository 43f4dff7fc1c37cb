/** Switch order: some use of a label stands directly before some use of the label it falls into. */
module order_some
open falls_to

/** When one target's case falls into another's, some use of the first label is directly
    before some use of the second.
    @section 2.11 */
pred some_use_precedes {
  all switch: SwitchBlock, case: case_targets[switch, heads], next_case: next_targets[switch, case] |
    next_case in after_each[targets[switch], case].elems
}

pred Valid {
  all_but_switch_order
  shader implies some_use_precedes
}

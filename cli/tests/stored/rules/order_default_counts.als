/** Switch order: as `order-some`, but the Default operand counts as the first target (a modelling slip). */
module order_default_counts
open falls_to

/** When one case falls into another, some use of the first label is directly before some
    use of the second, among all operands of the switch.
    @section 2.11 */
pred some_operand_precedes {
  all switch: SwitchBlock, case: switch.heads,
      next_case: fallen_into[switch, case, switch.heads, heads, falls] |
    next_case in after_each[switch.branch, case].elems
}

pred Valid {
  all_but_switch_order
  shader implies some_operand_precedes
}

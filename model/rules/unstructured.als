/** The reducible CFGs without merge instructions, to which a structurizer must give structure. */
module unstructured
open irreducible

/** Every cycle has a block that dominates the rest of it. */
pred reducible {
  all on_cycle: Block | on_cycle not in on_cycles[branches - retreating[branches, dominance[branches]]]
}

pred Valid {
  irreducible/Valid
  reducible
}

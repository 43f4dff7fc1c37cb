/** Any CFG without merge instructions, reducible or not, as a structurizer may be given. */
module irreducible
open spirv

/** No block has a merge instruction. */
pred no_merge_instructions { no HeaderBlock }

pred Valid {
  no_merge_instructions
  every_module[Block]
}

/** Section 2.11 binds the merges that a Kernel module declares. Its cycles need no loop header. */
module kernel_merges_bind
open spirv
open all_but

pred Valid {
  spirv/Valid
  not shader implies (declarations and exit_list and construct_bounds and target_order)
}

/** A terminator that names a loop header twice has two back edges. */
module back_edges_by_label
open spirv

/** A back-edge block names its loop header once.
    @section 2.11.1 */
pred one_back_edge_label {
  all header: LoopHeader, back_edge_block: back_edges.header | lone back_edge_block.branch.header
}

pred Valid {
  spirv/Valid
  shader implies one_back_edge_label
}

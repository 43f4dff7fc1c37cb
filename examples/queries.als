/** Questions about valid CFGs: `spirv-bmc run examples/queries.als`. */
module queries
open spirv

pred live_and_valid { Valid and Block = reachable }

-- `run` asks for an instance, with as few blocks as there can be.
nested_loops: run {
  live_and_valid
  some disj outer, inner: LoopHeader | inner in outer.loops
} for 7 Block, 3 seq expect 1

-- `check` asks for a counterexample.
assert selections_nest {
  live_and_valid implies all a, b: SelectionHeader |
    no a.selections & b.selections or a.selections in b.selections or b.selections in a.selections
}
check selections_nest for 6 Block, 3 seq

-- The functions on sequences of blocks that every module sees, with Alloy's meaning.
-- `elems`, `inds`, `min`, `max`, `add` and `sub` are primitives.

fun first[s: Int -> Block]: lone Block { s[0] }
fun last[s: Int -> Block]: lone Block { s[s.lastIdx] }
fun lastIdx[s: Int -> Block]: lone Int { max[s.inds] }
fun indsOf[s: Int -> Block, e: Block]: set Int { s.e }
fun idxOf[s: Int -> Block, e: Block]: lone Int { min[s.e] }
fun lastIdxOf[s: Int -> Block, e: Block]: lone Int { max[s.e] }
fun rest[s: Int -> Block]: Int -> Block { shifted_down[s, 1] }
fun butlast[s: Int -> Block]: Int -> Block { (s.inds - s.lastIdx) <: s }
fun subseq[s: Int -> Block, from, to: Int]: Int -> Block {
  shifted_down[{ i: s.inds | no to or i <= to } <: s, from]
}
pred isEmpty[s: Int -> Block] { no s }
pred hasDups[s: Int -> Block] { #s.elems < #s.inds }

-- Each element moves `by` places towards the front, and is dropped if it passes it. Holes move too.
fun shifted_down[s: Int -> Block, by: Int]: Int -> Block {
  ~{ old: s.inds, new: old.sub[by] | new >= 0 }.s
}

-- What `seq` demands in a declaration.
pred is_sequence[s: Int -> Block] { all i: s.inds | one s[i] and i >= 0 and (i = 0 or some s[i.sub[1]]) }

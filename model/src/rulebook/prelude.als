-- The functions on sequences of blocks that every module sees, with Alloy's meaning.
-- `elems`, `inds`, `min`, `max`, `add` and `sub` are primitives.

fun first[s: Int -> Block]: lone Block { s[0] }
fun last[s: Int -> Block]: lone Block { s[s.lastIdx] }
fun lastIdx[s: Int -> Block]: lone Int { max[s.inds] }
fun indsOf[s: Int -> Block, e: Block]: set Int { s.e }
fun idxOf[s: Int -> Block, e: Block]: lone Int { min[s.e] }
fun lastIdxOf[s: Int -> Block, e: Block]: lone Int { max[s.e] }
fun rest[s: Int -> Block]: Int -> Block { { i: s.inds, b: Block | b in s[i.add[1]] } }
fun butlast[s: Int -> Block]: Int -> Block { (s.inds - s.lastIdx) <: s }
fun subseq[s: Int -> Block, from, to: Int]: Int -> Block {
  { i: s.inds, b: Block | b in s[i.add[from]] and (no to or i.add[from] <= to) }
}
pred isEmpty[s: Int -> Block] { no s }
pred hasDups[s: Int -> Block] { #s.elems < #s }

-- What `seq` demands in a declaration.
pred is_sequence[s: Int -> Block] { all i: s.inds | one s[i] and i >= 0 and (i = 0 or some s[i.sub[1]]) }

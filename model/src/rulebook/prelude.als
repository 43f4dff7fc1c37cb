-- The functions on sequences and integers that every module sees, with Alloy's meaning.
-- `elems`, `inds`, `min`, `max`, `sum`, `add`, `sub`, `mul`, `div` and `rem` are primitives.

fun first[s: Int -> univ]: lone univ { s[0] }
fun last[s: Int -> univ]: lone univ { s[s.lastIdx] }
fun lastIdx[s: Int -> univ]: lone Int { max[s.inds] }
fun indsOf[s: Int -> univ, e: univ]: set Int { s.e }
fun idxOf[s: Int -> univ, e: univ]: lone Int { min[s.e] }
fun lastIdxOf[s: Int -> univ, e: univ]: lone Int { max[s.e] }
fun rest[s: Int -> univ]: Int -> univ { shifted_down[s, 1] }
fun butlast[s: Int -> univ]: Int -> univ { (s.inds - s.lastIdx) <: s }
fun subseq[s: Int -> univ, from, to: Int]: Int -> univ {
  shifted_down[{ i: s.inds | no to or i <= to } <: s, from]
}
pred isEmpty[s: Int -> univ] { no s }
pred hasDups[s: Int -> univ] { #s.elems < #s.inds }

-- Each element moves `by` places towards the front, and is dropped if it passes it. Holes move too.
fun shifted_down[s: Int -> univ, by: Int]: Int -> univ {
  ~{ old: s.inds, new: old.sub[by] | new >= 0 }.s
}

-- What `seq` demands in a declaration.
pred is_sequence[s: Int -> univ] { all i: s.inds | one s[i] and i >= 0 and (i = 0 or some s[i.sub[1]]) }

fun negate[n: Int]: Int { sub[0, n] }
fun signum[n: Int]: Int { n > 0 implies 1 else n < 0 implies -1 else 0 }
fun larger[m, n: Int]: Int { sum[m < n implies n else m] }
fun smaller[m, n: Int]: Int { sum[m < n implies m else n] }
pred eq[m, n: Int] { sum[m] = sum[n] }
pred lt[m, n: Int] { m < n }
pred gt[m, n: Int] { m > n }
pred lte[m, n: Int] { m <= n }
pred gte[m, n: Int] { m >= n }
pred zero[n: Int] { n = 0 }
pred pos[n: Int] { n > 0 }
pred neg[n: Int] { n < 0 }
pred nonpos[n: Int] { n <= 0 }
pred nonneg[n: Int] { n >= 0 }

fun next: Int -> Int { { m: Int, n: Int & add[m, 1] } }
fun prev: Int -> Int { ~next }
fun nexts[from: set Int]: set Int { { n: Int | some m: from & Int | m < n } }
fun prevs[from: set Int]: set Int { { n: Int | some m: from & Int | m > n } }

/** Properties of binary relations. `dom` and `ran` are primitives. */
module util/relation

pred total[r: univ -> univ, s: set univ] { s in dom[r] }
pred functional[r: univ -> univ, s: set univ] { no member: s | not lone member.r }
pred function[r: univ -> univ, s: set univ] { total[r, s] and functional[r, s] }
pred surjective[r: univ -> univ, s: set univ] { total[~r, s] }
pred injective[r: univ -> univ, s: set univ] { functional[~r, s] }
pred bijective[r: univ -> univ, s: set univ] { function[~r, s] }
pred bijection[r: univ -> univ, from, to: set univ] { function[r, from] and bijective[r, to] }

pred reflexive[r: univ -> univ, s: set univ] { all member: s | member in member.r }
pred irreflexive[r: univ -> univ] { no member: dom[r] | member in member.r }
pred symmetric[r: univ -> univ] { r = ~r }
pred antisymmetric[r: univ -> univ] { all member: dom[r] | member.r & r.member in member }
pred transitive[r: univ -> univ] { all member: dom[r] | member.r.r in member.r }
pred acyclic[r: univ -> univ, s: set univ] { no member: s | member in member.^r }
pred complete[r: univ -> univ, s: set univ] { all member: s | s in member + member.r + r.member }

pred preorder[r: univ -> univ, s: set univ] { transitive[r] and reflexive[r, s] }
pred equivalence[r: univ -> univ, s: set univ] { symmetric[r] and preorder[r, s] }
pred partialOrder[r: univ -> univ, s: set univ] { antisymmetric[r] and preorder[r, s] }
pred totalOrder[r: univ -> univ, s: set univ] { complete[r, s] and partialOrder[r, s] }

/** A total order on a signature. Its atoms are interchangeable, so that of their numbers is as good as any. */
module util/ordering[exactly elem]

fun nexts[from: set elem]: set elem { from.(by_number[elem]) }
fun prevs[from: set elem]: set elem { by_number[elem].from }
fun min[among: set elem]: lone elem { among - this/nexts[among] }
fun max[among: set elem]: lone elem { among - this/prevs[among] }

fun first: one elem { this/min[elem] }
fun last: one elem { this/max[elem] }
fun next: elem -> elem { { from: elem, to: this/min[this/nexts[from]] } }
fun prev: elem -> elem { ~this/next }

pred lt[left, right: elem] { left in this/prevs[right] }
pred gt[left, right: elem] { left in this/nexts[right] }
pred lte[left, right: elem] { this/lt[left, right] or left = right }
pred gte[left, right: elem] { this/gt[left, right] or left = right }
fun larger[left, right: elem]: elem { this/lt[left, right] implies right else left }
fun smaller[left, right: elem]: elem { this/lt[left, right] implies left else right }

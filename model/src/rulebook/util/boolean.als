/** Truth values as atoms. */
module util/boolean

abstract sig Bool {}
one sig True, False extends Bool {}

pred isTrue[value: Bool] { no value - True }
pred isFalse[value: Bool] { no value - False }

fun Not[value: Bool]: Bool { Bool - value }
fun And[left, right: Bool]: Bool { isTrue[left + right] implies True else False }
fun Or[left, right: Bool]: Bool { True in left + right implies True else False }
fun Xor[left, right: Bool]: Bool { left + right = Bool implies True else False }
fun Nand[left, right: Bool]: Bool { Not[And[left, right]] }
fun Nor[left, right: Bool]: Bool { Not[Or[left, right]] }

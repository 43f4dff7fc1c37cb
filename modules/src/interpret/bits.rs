//! Integers of which some bits may be undefined, and the instructions on them.
//!
//! A bit of a result is defined where it does not depend on the undefined bits of the operands. So
//! `undefined & 0` is 0, and a compiler that relies on that is not blamed.

use rspirv::spirv::Op;

/// An integer of up to 64 bits, or a boolean in the lowest bit of 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are known to be 1.
    ones: u64,
    undefined: u64,
    width: u32,
}

impl From<u32> for Bits {
    fn from(ones: u32) -> Bits {
        Bits { ones: ones.into(), undefined: 0, width: u32::BITS }
    }
}

impl Bits {
    /// It stays undefined in every bit when it is cut to any width.
    pub const UNDEFINED: Bits = Bits { ones: 0, undefined: u64::MAX, width: u64::BITS };

    /// The lowest bits of the number.
    pub fn number(number: u64, width: u32) -> Bits {
        Bits { width, ..Bits::UNDEFINED }.like(number, 0)
    }

    /// Another value of the same width.
    fn like(self, value: u64, undefined: u64) -> Bits {
        let all = u64::MAX >> (u64::BITS - self.width);
        Bits { ones: value & !undefined & all, undefined: undefined & all, width: self.width }
    }

    fn unknown(self) -> Bits {
        self.like(0, u64::MAX)
    }

    pub fn width(self) -> u32 {
        self.width
    }

    /// Cut, or filled up with zeros.
    pub fn resized(self, width: u32) -> Bits {
        Bits { width, ..self }.like(self.ones, self.undefined)
    }

    /// Cut, or filled up with its sign.
    pub fn resized_signed(self, width: u32) -> Bits {
        let [ones, undefined] = [self.ones, self.undefined].map(|bits| self.as_signed(bits).cast_unsigned());
        Bits { width, ..self }.like(ones, undefined)
    }

    fn as_signed(self, bits: u64) -> i64 {
        let unused = u64::BITS - self.width;
        (bits << unused).cast_signed() >> unused
    }

    pub fn defined(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.ones)
    }

    /// The largest value that it can have. The smallest is `ones`.
    fn most(self) -> u64 {
        self.ones | self.undefined
    }

    /// What is known of a value that is this one or the other.
    pub fn either(self, other: Bits) -> Bits {
        self.like(self.ones, self.undefined | other.undefined | (self.ones ^ other.ones))
    }

    /// What is known of a value of this width that lies between these two.
    fn between(self, least: u64, most: u64) -> Bits {
        self.like(least, u64::MAX.checked_shr((least ^ most).leading_zeros()).unwrap_or(0))
    }

    fn truth(must_hold: bool, can_hold: bool) -> Bits {
        Bits::from(0).like(must_hold.into(), (can_hold != must_hold).into())
    }

    fn and(self, other: Bits) -> Bits {
        let ones = self.ones & other.ones;
        self.like(ones, self.most() & other.most() & !ones)
    }

    fn xor(self, other: Bits) -> Bits {
        self.like(self.ones ^ other.ones, self.undefined | other.undefined)
    }

    fn not(self) -> Bits {
        self.like(!self.ones, self.undefined)
    }

    fn or(self, other: Bits) -> Bits {
        self.not().and(other.not()).not()
    }

    /// A carry is undefined where the least and the greatest sums differ.
    fn add(self, other: Bits) -> Bits {
        let least = self.ones.wrapping_add(other.ones);
        let most = self.most().wrapping_add(other.most());
        self.like(least, (least ^ most) | self.undefined | other.undefined)
    }

    fn subtract(self, other: Bits) -> Bits {
        self.not().add(other).not()
    }

    /// Long multiplication, in which an undefined bit may or may not add its row.
    fn multiply(self, other: Bits) -> Bits {
        if let (Some(a), Some(b)) = (self.defined(), other.defined()) {
            return self.like(a.wrapping_mul(b), 0);
        }
        (0..self.width).fold(self.like(0, 0), |sum, place| {
            let row = self.like(self.ones << place, self.undefined << place);
            match (other.ones >> place & 1, other.undefined >> place & 1) {
                (1, _) => sum.add(row),
                (_, 1) => sum.add(row.either(self.like(0, 0))),
                _ => sum,
            }
        })
    }

    /// Shifting by the width or more has no defined result.
    fn shift(self, by: Bits, shift: impl Fn(u64, u64) -> u64) -> Bits {
        if by.most() >= self.width.into() {
            return self.unknown();
        }
        let amounts = (by.ones..=by.most()).filter(|amount| amount & !by.undefined == by.ones);
        let results = amounts.map(|amount| self.like(shift(self.ones, amount), shift(self.undefined, amount)));
        results.reduce(Bits::either).expect("`by` has a value")
    }

    fn remainder(self, divisor: Bits) -> Bits {
        match (self.defined(), divisor.defined()) {
            _ if divisor.ones == 0 => self.unknown(),
            (Some(a), Some(b)) => self.like(a % b, 0),
            (_, Some(b)) if b.is_power_of_two() => self.and(self.like(b - 1, 0)),
            _ if self.most() < divisor.ones => self,
            _ => self.between(0, self.most().min(divisor.most() - 1)),
        }
    }

    /// Signed division is undefined for a divisor of 0, and where it overflows.
    fn signed(self, other: Bits, divide: fn(i64, i64) -> i64) -> Bits {
        let least = i64::MIN >> (u64::BITS - self.width);
        match [self, other].map(|bits| bits.defined().map(|number| self.as_signed(number))) {
            [Some(a), Some(b)] if b != 0 && (a, b) != (least, -1) => self.like(divide(a, b).cast_unsigned(), 0),
            _ => self.unknown(),
        }
    }

    fn equals(self, other: Bits) -> Bits {
        let difference = self.xor(other);
        Bits::truth(difference.most() == 0, difference.ones == 0)
    }

    fn is_below(self, other: Bits) -> Bits {
        Bits::truth(self.most() < other.ones, self.ones < other.most())
    }

    /// The result of an instruction on one integer or boolean. `None` if it is no such instruction.
    pub fn unary(op: Op, a: Bits) -> Option<Bits> {
        Some(match op {
            Op::Not => a.not(),
            Op::SNegate => a.like(0, 0).subtract(a),
            Op::LogicalNot => a.not().and(1.into()),
            _ => return None,
        })
    }

    /// The result of an instruction on two integers or booleans. `None` if it is no such instruction.
    pub fn binary(op: Op, a: Bits, b: Bits) -> Option<Bits> {
        let boolean = |bits: Bits| bits.and(1.into());
        let negated = |truth: Bits| truth.xor(1.into());
        // With the sign bit turned round, the unsigned order is the signed one.
        let signed = |bits: Bits| bits.xor(bits.like(1 << (bits.width - 1), 0));
        Some(match op {
            Op::IAdd => a.add(b),
            Op::ISub => a.subtract(b),
            Op::IMul => a.multiply(b),
            Op::UDiv if b.ones == 0 => a.unknown(),
            Op::UDiv => a.between(a.ones / b.most(), a.most() / b.ones),
            Op::UMod => a.remainder(b),
            Op::SDiv => a.signed(b, i64::wrapping_div),
            Op::SRem => a.signed(b, i64::wrapping_rem),
            Op::SMod => a.signed(b, remainder_with_sign_of_divisor),
            Op::ShiftLeftLogical => a.shift(b, |bits, by| bits << by),
            Op::ShiftRightLogical => a.shift(b, |bits, by| bits >> by),
            Op::ShiftRightArithmetic => a.shift(b, |bits, by| (a.as_signed(bits) >> by).cast_unsigned()),
            Op::BitwiseAnd => a.and(b),
            Op::BitwiseOr => a.or(b),
            Op::BitwiseXor => a.xor(b),
            Op::LogicalAnd => boolean(a.and(b)),
            Op::LogicalOr => boolean(a.or(b)),
            Op::LogicalEqual => boolean(a.xor(b).not()),
            Op::LogicalNotEqual => boolean(a.xor(b)),
            Op::IEqual => a.equals(b),
            Op::INotEqual => negated(a.equals(b)),
            Op::ULessThan => a.is_below(b),
            Op::UGreaterThan => b.is_below(a),
            Op::ULessThanEqual => negated(b.is_below(a)),
            Op::UGreaterThanEqual => negated(a.is_below(b)),
            Op::SLessThan => signed(a).is_below(signed(b)),
            Op::SGreaterThan => signed(b).is_below(signed(a)),
            Op::SLessThanEqual => negated(signed(b).is_below(signed(a))),
            Op::SGreaterThanEqual => negated(signed(a).is_below(signed(b))),
            _ => return None,
        })
    }

    /// The lesser of two unsigned integers.
    pub fn unsigned_minimum(self, other: Bits) -> Bits {
        if self.most() <= other.ones {
            self
        } else if other.most() <= self.ones {
            other
        } else {
            self.between(self.ones.min(other.ones), self.most().min(other.most()))
        }
    }
}

fn remainder_with_sign_of_divisor(a: i64, b: i64) -> i64 {
    let remainder = a % b;
    if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_defined_bit_of_a_result_is_the_same_for_all_values_of_the_undefined_bits() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut word = move || match random.u8(..4) {
            0 => random.u64(..),
            1 => !random.u64(..8),
            _ => random.u64(..40),
        };
        let ops: Vec<_> = (0..256).filter_map(Op::from_u32).collect();
        let mut partly_defined = 0;
        for width in [8, 16, 32, 64].repeat(2000) {
            let [a, b] = [(); 2].map(|()| Bits::number(0, width).like(word(), word() & word()));
            let [some_a, some_b] = [a, b].map(|bits| bits.like(bits.ones | word() & bits.undefined, 0));
            let binary =
                ops.iter().filter_map(|&op| Some((op, Bits::binary(op, a, b)?, Bits::binary(op, some_a, some_b)?)));
            let unary = ops.iter().filter_map(|&op| Some((op, Bits::unary(op, a)?, Bits::unary(op, some_a)?)));
            let minimum = (Op::ExtInst, a.unsigned_minimum(b), a.like(some_a.ones.min(some_b.ones), 0));
            for (op, partial, exact) in binary.chain(unary).chain([minimum]) {
                assert_eq!(partial.either(exact), partial, "{op:?} on {a:?} and {b:?}");
                partly_defined += usize::from(partial.defined().is_none() && partial != partial.unknown());
            }
        }
        assert!(partly_defined > 10_000, "{partly_defined}");
    }
}

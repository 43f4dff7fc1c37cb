//! Integers of which some bits may be undefined, and the instructions on them.
//!
//! A bit of a result is defined where it does not depend on the undefined bits of the operands. So
//! `undefined & 0` is 0, and a compiler that relies on that is not blamed.

use rspirv::spirv::Op;

/// A 32-bit integer, or a boolean in the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are known to be 1.
    ones: u32,
    undefined: u32,
}

const SIGN: u32 = 1 << 31;

impl From<u32> for Bits {
    fn from(ones: u32) -> Bits {
        Bits { ones, undefined: 0 }
    }
}

impl Bits {
    pub const UNDEFINED: Bits = Bits { ones: 0, undefined: u32::MAX };

    fn new(value: u32, undefined: u32) -> Bits {
        Bits { ones: value & !undefined, undefined }
    }

    pub fn defined(self) -> Option<u32> {
        (self.undefined == 0).then_some(self.ones)
    }

    /// The largest value that it can have. The smallest is `ones`.
    fn most(self) -> u32 {
        self.ones | self.undefined
    }

    /// What is known of a value that is this one or the other.
    pub fn either(self, other: Bits) -> Bits {
        Bits::new(self.ones, self.undefined | other.undefined | (self.ones ^ other.ones))
    }

    /// What is known of a value that lies between these two.
    fn between(least: u32, most: u32) -> Bits {
        Bits::new(least, u32::MAX.checked_shr((least ^ most).leading_zeros()).unwrap_or(0))
    }

    fn truth(must_hold: bool, can_hold: bool) -> Bits {
        Bits::new(must_hold.into(), (can_hold != must_hold).into())
    }

    fn and(self, other: Bits) -> Bits {
        let ones = self.ones & other.ones;
        Bits::new(ones, self.most() & other.most() & !ones)
    }

    fn xor(self, other: Bits) -> Bits {
        Bits::new(self.ones ^ other.ones, self.undefined | other.undefined)
    }

    fn not(self) -> Bits {
        Bits::new(!self.ones, self.undefined)
    }

    fn or(self, other: Bits) -> Bits {
        self.not().and(other.not()).not()
    }

    /// A carry is undefined where the least and the greatest sums differ.
    fn add(self, other: Bits) -> Bits {
        let least = self.ones.wrapping_add(other.ones);
        let most = self.most().wrapping_add(other.most());
        Bits::new(least, (least ^ most) | self.undefined | other.undefined)
    }

    fn subtract(self, other: Bits) -> Bits {
        self.not().add(other).not()
    }

    /// Long multiplication, in which an undefined bit may or may not add its row.
    fn multiply(self, other: Bits) -> Bits {
        if let (Some(a), Some(b)) = (self.defined(), other.defined()) {
            return a.wrapping_mul(b).into();
        }
        (0..u32::BITS).fold(Bits::from(0), |sum, place| {
            let row = Bits::new(self.ones << place, self.undefined << place);
            match (other.ones >> place & 1, other.undefined >> place & 1) {
                (1, _) => sum.add(row),
                (_, 1) => sum.add(row.either(0.into())),
                _ => sum,
            }
        })
    }

    /// Shifting by 32 or more has no defined result.
    fn shift(self, by: Bits, shift: fn(u32, u32) -> u32) -> Bits {
        if by.most() >= u32::BITS {
            return Bits::UNDEFINED;
        }
        let amounts = (by.ones..=by.most()).filter(|amount| amount & !by.undefined == by.ones);
        let results = amounts.map(|amount| Bits::new(shift(self.ones, amount), shift(self.undefined, amount)));
        results.reduce(Bits::either).expect("`by` has a value")
    }

    fn remainder(self, divisor: Bits) -> Bits {
        match (self.defined(), divisor.defined()) {
            _ if divisor.ones == 0 => Bits::UNDEFINED,
            (Some(a), Some(b)) => (a % b).into(),
            (_, Some(b)) if b.is_power_of_two() => self.and((b - 1).into()),
            _ if self.most() < divisor.ones => self,
            _ => Bits::between(0, self.most().min(divisor.most() - 1)),
        }
    }

    /// Signed division is undefined for a divisor of 0, and where it overflows.
    fn signed(self, other: Bits, divide: fn(i32, i32) -> Option<i32>) -> Bits {
        let result = self.defined().zip(other.defined()).and_then(|(a, b)| divide(a.cast_signed(), b.cast_signed()));
        result.map_or(Bits::UNDEFINED, |result| result.cast_unsigned().into())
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
            Op::SNegate => Bits::from(0).subtract(a),
            Op::LogicalNot => a.not().and(1.into()),
            _ => return None,
        })
    }

    /// The result of an instruction on two integers or booleans. `None` if it is no such instruction.
    pub fn binary(op: Op, a: Bits, b: Bits) -> Option<Bits> {
        let boolean = |bits: Bits| bits.and(1.into());
        let negated = |truth: Bits| truth.xor(1.into());
        // With the sign bit turned round, the unsigned order is the signed one.
        let signed = |bits: Bits| bits.xor(SIGN.into());
        Some(match op {
            Op::IAdd => a.add(b),
            Op::ISub => a.subtract(b),
            Op::IMul => a.multiply(b),
            Op::UDiv if b.ones == 0 => Bits::UNDEFINED,
            Op::UDiv => Bits::between(a.ones / b.most(), a.most() / b.ones),
            Op::UMod => a.remainder(b),
            Op::SDiv => a.signed(b, i32::checked_div),
            Op::SRem => a.signed(b, i32::checked_rem),
            Op::SMod => a.signed(b, remainder_with_sign_of_divisor),
            Op::ShiftLeftLogical => a.shift(b, |bits, by| bits << by),
            Op::ShiftRightLogical => a.shift(b, |bits, by| bits >> by),
            Op::ShiftRightArithmetic => a.shift(b, |bits, by| (bits.cast_signed() >> by).cast_unsigned()),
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
            Bits::between(self.ones.min(other.ones), self.most().min(other.most()))
        }
    }
}

fn remainder_with_sign_of_divisor(a: i32, b: i32) -> Option<i32> {
    let remainder = a.checked_rem(b)?;
    Some(if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_defined_bit_of_a_result_is_the_same_for_all_values_of_the_undefined_bits() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut word = move || match random.u8(..4) {
            0 => random.u32(..),
            1 => !random.u32(..8),
            _ => random.u32(..40),
        };
        let ops: Vec<_> = (0..256).filter_map(Op::from_u32).collect();
        let mut partly_defined = 0;
        for _ in 0..5000 {
            let [a, b] = [(); 2].map(|()| Bits::new(word(), word() & word()));
            let [some_a, some_b] = [a, b].map(|bits| Bits::from(bits.ones | word() & bits.undefined));
            let binary =
                ops.iter().filter_map(|&op| Some((op, Bits::binary(op, a, b)?, Bits::binary(op, some_a, some_b)?)));
            let unary = ops.iter().filter_map(|&op| Some((op, Bits::unary(op, a)?, Bits::unary(op, some_a)?)));
            let minimum = (Op::ExtInst, a.unsigned_minimum(b), some_a.ones.min(some_b.ones).into());
            for (op, partial, exact) in binary.chain(unary).chain([minimum]) {
                assert_eq!(partial.either(exact), partial, "{op:?} on {a:?} and {b:?}");
                partly_defined += usize::from(partial.defined().is_none() && partial != Bits::UNDEFINED);
            }
        }
        assert!(partly_defined > 10_000, "{partly_defined}");
    }
}

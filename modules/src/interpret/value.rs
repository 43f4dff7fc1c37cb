//! Values, and the instructions that only compute one from others.

use std::fmt;

use itertools::Itertools;
use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::Fault;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// From OpUndef, or from memory that was never written. It spreads to what is computed from it.
    Undefined,
    /// A 32-bit integer, or a boolean as 0 or 1.
    Scalar(u32),
    Composite(Vec<Value>),
    /// A variable's place in memory, and indices into it.
    Pointer(usize, SmallVec<[u32; 4]>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Undefined => f.write_str("undefined"),
            Value::Scalar(value) => value.fmt(f),
            Value::Composite(parts) => write!(f, "({})", parts.iter().format(", ")),
            Value::Pointer(variable, indices) => write!(f, "&variable{variable}{indices:?}"),
        }
    }
}

impl Value {
    /// Its number, where the program is about to rely on it for `purpose`.
    pub fn scalar(&self, purpose: &'static str) -> Result<u32, Fault> {
        if let Value::Scalar(value) = self { Ok(*value) } else { Err(Fault::Undefined(purpose)) }
    }

    pub fn part(&mut self, indices: &[u32]) -> Result<&mut Value, Fault> {
        indices.iter().try_fold(self, |value, &index| match value {
            Value::Composite(parts) => parts.get_mut(index as usize).ok_or(Fault::OutOfBounds),
            _ => Err(Fault::Unsupported("an index into an undefined composite".into())),
        })
    }

    /// Its scalars, in order.
    pub fn leaves(&self) -> Vec<&Value> {
        if let Value::Composite(parts) = self { parts.iter().flat_map(Value::leaves).collect() } else { vec![self] }
    }
}

/// `None` if this is no such instruction. Vectors go component by component.
pub fn compute(op: Op, operands: &[&Value]) -> Option<Value> {
    use Value::{Composite, Scalar, Undefined};
    Some(match (op, operands) {
        (Op::CopyObject | Op::Bitcast, [value]) => (*value).clone(),
        (Op::Select, [Scalar(condition), then, otherwise]) => (*if *condition != 0 { then } else { otherwise }).clone(),
        (Op::Select, [Undefined, then, otherwise]) => {
            if then == otherwise {
                (*then).clone()
            } else {
                Undefined
            }
        }
        (Op::All, [Composite(parts)]) => {
            parts.iter().try_fold(Scalar(1), |all, part| compute(Op::LogicalAnd, &[&all, part]))?
        }
        (Op::Any, [Composite(parts)]) => {
            parts.iter().try_fold(Scalar(0), |any, part| compute(Op::LogicalOr, &[&any, part]))?
        }
        (_, [Composite(first), ..]) => {
            let component = |index: usize| {
                let parts = operands
                    .iter()
                    .map(|&value| if let Composite(parts) = value { parts.get(index) } else { Some(value) });
                compute(op, &parts.collect::<Option<Vec<_>>>()?)
            };
            Composite((0..first.len()).map(component).collect::<Option<_>>()?)
        }
        // One operand can settle these.
        (Op::LogicalAnd, [Scalar(0), _] | [_, Scalar(0)]) => Scalar(0),
        (Op::LogicalOr, [Scalar(1), _] | [_, Scalar(1)]) => Scalar(1),
        (_, [Scalar(a)]) => arithmetic(op, *a, 0)?.map_or(Undefined, Scalar),
        (_, [Scalar(a), Scalar(b)]) => arithmetic(op, *a, *b)?.map_or(Undefined, Scalar),
        _ => arithmetic(op, 0, 0).map(|_| Undefined)?,
    })
}

/// The inner `None` is a result that the specification leaves undefined.
fn arithmetic(op: Op, a: u32, b: u32) -> Option<Option<u32>> {
    let signed_a = a.cast_signed();
    let signed_b = b.cast_signed();
    Some(Some(match op {
        Op::UDiv => return Some(a.checked_div(b)),
        Op::UMod => return Some(a.checked_rem(b)),
        Op::ShiftLeftLogical => return Some(a.checked_shl(b)),
        Op::ShiftRightLogical => return Some(a.checked_shr(b)),
        Op::ShiftRightArithmetic => return Some(signed_a.checked_shr(b).map(i32::cast_unsigned)),
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::LogicalNot => a ^ 1,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    }))
}

//! Values, and the instructions that only compute one from others.

use std::fmt;

use itertools::Itertools;
use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::bits::Bits;
use super::fault::Fault;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Scalar(Bits),
    Composite(Vec<Value>),
    /// A variable's place in memory, and indices into it.
    Pointer(usize, SmallVec<u32, 4>),
}

impl From<u32> for Value {
    fn from(number: u32) -> Value {
        Value::Scalar(number.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Scalar(bits) => match bits.defined() {
                Some(number) => number.fmt(f),
                None => f.write_str("undefined"),
            },
            Value::Composite(parts) => write!(f, "({})", parts.iter().format(", ")),
            Value::Pointer(variable, indices) => write!(f, "&variable{variable}{indices:?}"),
        }
    }
}

impl Value {
    /// What an id holds until its instruction is executed.
    pub const UNDEFINED: Value = Value::Scalar(Bits::UNDEFINED);

    /// Its number, where the program is about to rely on it for `purpose`.
    pub fn scalar(&self, purpose: &'static str) -> Result<u64, Fault> {
        let defined = if let Value::Scalar(bits) = self { bits.defined() } else { None };
        defined.ok_or(Fault::Undefined(purpose))
    }

    /// The same for an index or a word of output. A number that is too large becomes the largest word.
    pub fn word(&self, purpose: &'static str) -> Result<u32, Fault> {
        self.scalar(purpose).map(|number| number.try_into().unwrap_or(u32::MAX))
    }

    pub fn vector(words: impl IntoIterator<Item = u32>) -> Value {
        Value::Composite(words.into_iter().map(Value::from).collect())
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

    /// What is known of a value that is this one or the other.
    pub fn either(&self, other: &Value) -> Value {
        match (self, other) {
            (Value::Scalar(a), Value::Scalar(b)) => Value::Scalar(a.either(*b)),
            (Value::Composite(a), Value::Composite(b)) => {
                Value::Composite(a.iter().zip(b).map(|(a, b)| a.either(b)).collect())
            }
            _ if self == other => self.clone(),
            _ => Value::UNDEFINED,
        }
    }
}

/// The result of an instruction that needs nothing but its operands. `None` if this is no such instruction.
pub fn compute(op: Op, operands: &[&Value]) -> Option<Value> {
    let fold =
        |op, start: u32, parts: &[Value]| parts.iter().try_fold(start.into(), |sum, part| compute(op, &[&sum, part]));
    match (op, operands) {
        (Op::CopyObject, [value]) => Some((*value).clone()),
        (Op::VectorExtractDynamic, [Value::Composite(parts), index]) => {
            let chosen = index.word("").ok().and_then(|index| parts.get(index as usize));
            Some(chosen.cloned().unwrap_or_else(|| parts[0].either(&Value::UNDEFINED)))
        }
        (Op::Select, [Value::Scalar(condition), then, otherwise]) => Some(match condition.defined() {
            Some(0) => (*otherwise).clone(),
            Some(_) => (*then).clone(),
            None => then.either(otherwise),
        }),
        (Op::All, [Value::Composite(parts)]) => fold(Op::LogicalAnd, 1, parts),
        (Op::Any, [Value::Composite(parts)]) => fold(Op::LogicalOr, 0, parts),
        _ => by_components(operands, &|scalars| match *scalars {
            [Value::Scalar(a)] => Bits::unary(op, *a).map(Value::Scalar),
            [Value::Scalar(a), Value::Scalar(b)] => Bits::binary(op, *a, *b).map(Value::Scalar),
            [Value::Scalar(_), _, _] if op == Op::Select => compute(op, scalars),
            _ => None,
        }),
    }
}

/// The result of a conversion to scalars of this width. `None` if it is no conversion that is supported.
pub fn convert(op: Op, operand: &Value, width: u32) -> Option<Value> {
    by_components(&[operand], &|scalars| {
        let [&Value::Scalar(bits)] = *scalars else { return None };
        match op {
            Op::UConvert => Some(bits.resized(width)),
            Op::SConvert => Some(bits.resized_signed(width)),
            Op::Bitcast => (bits.width() == width).then_some(bits),
            // This is for the coordinates of a fragment. Other floats are never computed.
            _ => {
                let float = f32::from_bits(bits.defined()? as u32);
                (0.0..128.0 * 1024.0).contains(&float).then(|| Bits::number(float as u64, width))
            }
        }
        .map(Value::Scalar)
    })
}

/// Applies a function of scalars to scalars, or to each component of vectors.
pub fn by_components(operands: &[&Value], apply: &dyn Fn(&[&Value]) -> Option<Value>) -> Option<Value> {
    let [Value::Composite(first), ..] = operands else { return apply(operands) };
    let component = |index: usize| {
        let parts =
            operands.iter().map(|value| if let Value::Composite(parts) = value { parts.get(index) } else { None });
        apply(&parts.collect::<Option<Vec<_>>>()?)
    };
    (0..first.len()).map(component).collect::<Option<_>>().map(Value::Composite)
}

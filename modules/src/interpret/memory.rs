//! The variables of all invocations, and the two buffers.

use smallvec::SmallVec;

use super::fault::Fault;
use super::interface::lacks;
use super::value::Value;

#[derive(Default)]
pub struct Memory {
    pub variables: Vec<Value>,
    /// The places of those that are buffers.
    buffers: Vec<usize>,
}

impl Memory {
    /// A pointer to a new variable.
    pub fn allocate(&mut self, initial: Value) -> Value {
        self.variables.push(initial);
        Value::Pointer(self.variables.len() - 1, SmallVec::new())
    }

    pub fn at(&mut self, pointer: &Value) -> Result<&mut Value, Fault> {
        let Value::Pointer(variable, indices) = pointer else { return Err(Fault::Undefined("a pointer")) };
        self.variables[*variable].part(indices)
    }

    pub fn is_in_buffer(&self, pointer: &Value) -> bool {
        matches!(pointer, Value::Pointer(variable, _) if self.buffers.contains(variable))
    }

    /// Makes the variable a buffer that holds these words.
    pub fn bind(&mut self, pointer: &Value, words: &[u32]) -> Result<(), Fault> {
        let buffer = |words: &[u32]| Value::Composite(vec![Value::vector(words.iter().copied())]);
        match *pointer {
            Value::Pointer(variable, _) if self.variables[variable] == buffer(&[]) => {
                self.variables[variable] = buffer(words);
                self.buffers.push(variable);
                Ok(())
            }
            _ => Err(lacks("plain arrays for buffers")),
        }
    }

    /// What a buffer holds.
    pub fn words(&mut self, pointer: &Value) -> Result<Vec<u32>, Fault> {
        let Value::Composite(words) = self.at(pointer)?.part(&[0])? else { unreachable!("it was bound to an array") };
        words.iter().map(|word| word.word("output")).collect()
    }
}

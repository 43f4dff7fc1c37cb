//! The controls that ask a compiler to unroll or flatten a construct, or not to.

use rspirv::spirv::{LoopControl, SelectionControl};

use super::site::Site;
use crate::flesh::variant::Ingredient;

/// For whichever merge instruction the block has. Most ask for the change, since that gives a compiler work.
pub fn controls(site: Site) -> (SelectionControl, LoopControl) {
    match site.shader.has(Ingredient::Hints).then(|| site.random(Ingredient::Hints).u8(..4)) {
        None => (SelectionControl::NONE, LoopControl::NONE),
        Some(0) => (SelectionControl::DONT_FLATTEN, LoopControl::DONT_UNROLL),
        Some(_) => (SelectionControl::FLATTEN, LoopControl::UNROLL),
    }
}

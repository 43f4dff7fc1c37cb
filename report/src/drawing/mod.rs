//! Pictures of CFGs.

mod dot;
mod picture;
mod svg;

pub use picture::{Drawing, TooLargeToDraw};

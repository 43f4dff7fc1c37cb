//! Pictures of CFGs.

mod dot;
mod layout;
mod picture;
mod svg;

pub use picture::{Drawing, TooLargeToDraw};

//! What sample is wanted.

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub count: usize,
    pub seed: u64,
    /// A size of up to 6 blocks that has at most this many answers is listed, and then sampled uniformly.
    pub uniform_up_to: usize,
}

impl Sampling {
    pub fn of(count: usize, seed: u64) -> Sampling {
        Sampling { count, seed, uniform_up_to: 2_000_000 }
    }
}

//! Changes to the bytes of a file.

use std::ops::Range;

/// Bytes that go in place of some of the input's.
#[derive(Clone, Debug)]
pub struct Splice {
    pub place: Range<usize>,
    pub bytes: Vec<u8>,
}

impl Splice {
    /// `input[within]` after splices that lie in it and do not overlap. Insertions at one place keep their order.
    pub fn applied(input: &[u8], within: Range<usize>, mut splices: Vec<Splice>) -> Vec<u8> {
        splices.sort_by_key(|splice| (splice.place.start, splice.place.end));
        let mut output = Vec::with_capacity(within.len());
        let mut next = within.start;
        for Splice { place, bytes } in splices {
            output.extend(&input[next..place.start]);
            output.extend(bytes);
            next = place.end;
        }
        output.extend(&input[next..within.end]);
        output
    }
}

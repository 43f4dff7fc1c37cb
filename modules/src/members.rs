//! Sets of the invocations of one workgroup.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use itertools::Itertools;

/// Bit `n` stands for the invocation with index `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Members(pub u64);

impl Members {
    /// `None` if there is no room for so many.
    pub fn first(count: usize) -> Option<Members> {
        (count <= u64::BITS as usize).then(|| (0..count).collect())
    }

    pub fn only(member: usize) -> Members {
        Members(1 << member)
    }

    pub fn is_within(self, other: Members) -> bool {
        self - other == Members::default()
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }
}

impl FromIterator<usize> for Members {
    fn from_iter<T: IntoIterator<Item = usize>>(members: T) -> Members {
        members.into_iter().map(Members::only).fold(Members::default(), Members::bitor)
    }
}

impl BitOr for Members {
    type Output = Members;

    fn bitor(self, other: Members) -> Members {
        Members(self.0 | other.0)
    }
}

impl BitAnd for Members {
    type Output = Members;

    fn bitand(self, other: Members) -> Members {
        Members(self.0 & other.0)
    }
}

impl Sub for Members {
    type Output = Members;

    fn sub(self, other: Members) -> Members {
        Members(self.0 & !other.0)
    }
}

impl fmt::Display for Members {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{{{}}}", self.iter().format(" "))
    }
}

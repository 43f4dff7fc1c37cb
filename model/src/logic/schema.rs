//! The signatures and fields that rule files declare beyond those of a CFG.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SigId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RelationId(pub u32);

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sort {
    Block,
    Int,
    /// Members of `sig`, which is or extends the top-level signature `top`.
    Own {
        top: SigId,
        sig: SigId,
    },
    /// Anything but integers.
    Object,
    /// The column of `none`, which fits any other.
    Any,
}

/// The members of a signature that are in none of those which extend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OwnMembers {
    /// It is abstract.
    None,
    /// It is a `one` signature, whose atom is in every instance.
    Fixed,
    /// An instance chooses them.
    Numbered,
}

/// Where an instance gets the value of a signature or a field from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Supply {
    /// It is part of a vocabulary, so a module decides it.
    Vocabulary,
    /// A search may choose any value, and a module has none.
    Helper,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnSig {
    pub name: Arc<str>,
    pub parent: Option<SigId>,
    pub members: OwnMembers,
    pub supply: Supply,
}

/// A field, or a subset signature.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnRelation {
    pub name: Arc<str>,
    pub columns: Vec<Sort>,
    pub supply: Supply,
}

/// How many numbered atoms a search has for a top-level signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    pub top: SigId,
    pub count: usize,
    /// Whether every instance has all of them.
    pub is_exact: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schema {
    pub(crate) sigs: Vec<OwnSig>,
    pub(crate) relations: Vec<OwnRelation>,
}

impl Schema {
    pub fn sig_ids(&self) -> impl Iterator<Item = SigId> + use<> {
        (0..self.sigs.len() as u32).map(SigId)
    }

    pub fn sig(&self, id: SigId) -> &OwnSig {
        &self.sigs[id.0 as usize]
    }

    pub fn relation(&self, id: RelationId) -> &OwnRelation {
        &self.relations[id.0 as usize]
    }

    /// The signature, and those that it extends.
    pub fn lineage(&self, sig: SigId) -> impl Iterator<Item = SigId> {
        std::iter::successors(Some(sig), |&sig| self.sig(sig).parent)
    }

    pub fn top(&self, sig: SigId) -> SigId {
        self.lineage(sig).last().unwrap_or(sig)
    }

    pub fn sort_of(&self, sig: SigId) -> Sort {
        Sort::Own { top: self.top(sig), sig }
    }

    /// The signatures that have members of their own of this kind, which a column of this sort can hold.
    pub fn having(&self, members: OwnMembers, sort: Sort) -> impl Iterator<Item = SigId> {
        let is_within = move |&own: &SigId| match sort {
            Sort::Own { sig, .. } => self.lineage(own).any(|ancestor| ancestor == sig),
            _ => sort == Sort::Object,
        };
        self.sig_ids().filter(move |&own| self.sig(own).members == members).filter(is_within)
    }
}

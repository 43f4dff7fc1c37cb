//! How many members Alloy allows each signature, given the scopes that a command states.

use crate::syntax::ast::{Parent, Quantity, Sig};

/// A signature that is no subset signature, and its scope once that is known.
pub struct SigScope<'a> {
    pub name: &'a str,
    parent: Option<&'a str>,
    is_abstract: bool,
    pub most: Option<usize>,
    pub is_exact: bool,
}

/// The signatures that extend one another, in the order of their declarations.
pub struct Hierarchy<'a>(pub Vec<SigScope<'a>>);

impl<'a> Hierarchy<'a> {
    pub fn of(sigs: impl Iterator<Item = &'a Sig>) -> Hierarchy<'a> {
        let mut scopes = Vec::new();
        for sig in sigs {
            let parent = match &sig.parent {
                Parent::None => None,
                Parent::Extends(parent) => Some(parent.plain()),
                Parent::In(_) => continue,
            };
            scopes.extend(sig.names.iter().map(|name| SigScope {
                name: &name.text,
                parent,
                is_abstract: sig.is_abstract,
                most: matches!(sig.quantity, Quantity::One | Quantity::Lone).then_some(1),
                is_exact: sig.quantity == Quantity::One,
            }));
        }
        Hierarchy(scopes)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut SigScope<'a>> {
        self.0.iter_mut().find(|sig| sig.name == name)
    }

    /// The top-level signature that this one is or extends.
    pub fn top_of<'s>(&'s self, sig: &'s SigScope<'a>) -> &'s SigScope<'a> {
        let parent = |own: &&SigScope| self.0.iter().find(|other| Some(other.name) == own.parent);
        std::iter::successors(Some(sig), parent).take(self.0.len()).last().unwrap_or(sig)
    }

    fn children(&self, parent: usize) -> Vec<usize> {
        (0..self.0.len()).filter(|&child| self.0[child].parent == Some(self.0[parent].name)).collect()
    }

    /// Gives each signature without a scope the one that Alloy derives, by Alloy's rules in Alloy's order.
    pub fn derive(&mut self, overall: usize) {
        while self.derive_from_abstract() || self.derive_from_overall(overall) || self.derive_from_parent() {}
        for top in 0..self.0.len() {
            if self.0[top].parent.is_none() {
                self.raise_to_fit_children(top);
            }
        }
    }

    /// An abstract signature gets the sum of its children, or its one child without a scope gets what is left.
    fn derive_from_abstract(&mut self) -> bool {
        for parent in 0..self.0.len() {
            let children = self.children(parent);
            let sum: usize = children.iter().filter_map(|&child| self.0[child].most).sum();
            let unscoped: Vec<_> = children.iter().copied().filter(|&child| self.0[child].most.is_none()).collect();
            match (self.0[parent].most, &unscoped[..]) {
                _ if !self.0[parent].is_abstract || children.is_empty() => continue,
                (None, []) => self.0[parent].most = Some(sum),
                (Some(most), &[last]) => self.0[last].most = Some(most.saturating_sub(sum)),
                _ => continue,
            }
            return true;
        }
        false
    }

    fn derive_from_overall(&mut self, overall: usize) -> bool {
        let unscoped = self.0.iter_mut().filter(|sig| sig.parent.is_none() && sig.most.is_none());
        unscoped.map(|sig| sig.most = Some(overall)).count() > 0
    }

    /// Scopes are handed all the way down before an abstract signature is looked at again.
    fn derive_from_parent(&mut self) -> bool {
        let mut changed = false;
        let mut parents: Vec<_> = (0..self.0.len()).filter(|&parent| self.0[parent].most.is_some()).collect();
        while let Some(parent) = parents.pop() {
            for child in self.children(parent) {
                if self.0[child].most.is_none() {
                    self.0[child].most = self.0[parent].most;
                    parents.push(child);
                    changed = true;
                }
            }
        }
        changed
    }

    /// Makes room for the members that exact scopes below demand, and gives how many this signature must have.
    fn raise_to_fit_children(&mut self, parent: usize) -> usize {
        let needed = self.children(parent).into_iter().map(|child| self.raise_to_fit_children(child)).sum();
        let sig = &mut self.0[parent];
        let most = sig.most.unwrap_or(0).max(needed);
        sig.most = Some(most);
        if sig.is_exact { most } else { needed }
    }
}

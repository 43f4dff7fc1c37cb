//! Shrinks an instance that has no blocks. Each atom that stays keeps all its tuples, so the result is as well formed as the original.

use std::collections::BTreeSet;
use std::ops::Range;

use spirv_bmc_model::{Annex, Atom, Cfg, Property};

use super::by_halves;

/// Drops numbered atoms, and the tuples of fixed ones, until each that is left is needed.
pub fn reduce<E>(mut best: Cfg, mut interesting: impl FnMut(&Cfg) -> Result<bool, E>) -> Result<Cfg, E> {
    let mut attempt = |best: &mut Cfg, edit: fn(&Annex, Range<usize>) -> Annex, places| {
        let candidate = Cfg::of_annex(edit(annex_of(best), places));
        let is_kept = candidate.size().0 > 0 && interesting(&candidate)?;
        if is_kept {
            *best = candidate;
        }
        Ok(is_kept)
    };
    let fixed_tuples =
        |cfg: &Cfg| annex_of(cfg).iter().filter(|(atom, _)| is_fixed(atom)).map(|(_, own)| own.len()).sum();
    loop {
        let before = best.size();
        by_halves(&mut best, |cfg| cfg.size().0, |best, places| attempt(best, without_atoms, places))?;
        by_halves(&mut best, fixed_tuples, |best, places| attempt(best, without_fixed_tuples, places))?;
        if best.size() == before {
            return Ok(best);
        }
    }
}

fn annex_of(cfg: &Cfg) -> &Annex {
    cfg.annex().expect("it stands alone")
}

fn is_fixed(atom: &Atom) -> bool {
    matches!(atom, Atom::Fixed(_))
}

/// Without the atoms at these places and all that refer to them. The others are numbered anew.
fn without_atoms(annex: &Annex, places: Range<usize>) -> Annex {
    let mut dropped: BTreeSet<_> = annex.numbered().take(places.end).skip(places.start).collect();
    loop {
        let before = dropped.len();
        for (atom, properties) in annex.iter().filter(|(atom, _)| !is_fixed(atom)) {
            if properties.iter().flat_map(|property| &property.values).any(|value| dropped.contains(value)) {
                dropped.insert(atom);
            }
        }
        if dropped.len() == before {
            break;
        }
    }
    let kept: Vec<_> = annex.numbered().filter(|atom| !dropped.contains(atom)).collect();
    annex.renamed(|atom| match atom {
        Atom::Numbered(sig, _) => Some(Atom::Numbered(sig.clone(), kept.binary_search(&atom).ok()? as u32)),
        _ => Some(atom.clone()),
    })
}

fn without_fixed_tuples(annex: &Annex, places: Range<usize>) -> Annex {
    let mut numbers = 0..;
    let entry = |(atom, properties): (&Atom, &[Property])| {
        let mut is_dropped = || is_fixed(atom) && numbers.next().is_some_and(|place| places.contains(&place));
        (atom.clone(), properties.iter().filter(|_| !is_dropped()).cloned().collect())
    };
    Annex::new(annex.stands_alone, annex.iter().map(entry))
}

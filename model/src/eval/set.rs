//! Sets of atoms, stored as runs of consecutive ones.

use std::rc::Rc;

use smallvec::SmallVec;

/// A block by its number in the evaluator's own order, or an integer.
pub type AtomId = i32;

/// The atoms from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: AtomId,
    pub end: AtomId,
}

pub type Runs = SmallVec<Run, 8>;

/// Runs in ascending order, with a gap between each two. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub enum Set {
    #[default]
    Empty,
    One([Run; 1]),
    Two([Run; 2]),
    Many(Rc<[Run]>),
}

/// Adds a run that starts no earlier than the last.
fn push(runs: &mut Runs, run: Run) {
    match runs.last_mut() {
        Some(last) if run.start <= last.end => last.end = last.end.max(run.end),
        _ => runs.push(run),
    }
}

/// The runs that end after `atom`.
fn ending_after(runs: &[Run], atom: AtomId) -> &[Run] {
    &runs[runs.partition_point(|run| run.end <= atom)..]
}

impl Set {
    pub fn range(start: AtomId, end: AtomId) -> Set {
        if start < end { Set::One([Run { start, end }]) } else { Set::Empty }
    }

    pub fn single(atom: AtomId) -> Set {
        Set::One([Run { start: atom, end: atom + 1 }])
    }

    fn from_normal(runs: &[Run]) -> Set {
        match *runs {
            [] => Set::Empty,
            [run] => Set::One([run]),
            [first, second] => Set::Two([first, second]),
            _ => Set::Many(runs.into()),
        }
    }

    /// From runs in any order, overlapping or not.
    pub fn from_runs(mut runs: Runs) -> Set {
        if runs.len() < 2 {
            return Set::from_normal(&runs);
        }
        runs.sort_by_key(|run| run.start);
        let mut normal = Runs::new();
        runs.into_iter().for_each(|run| push(&mut normal, run));
        Set::from_normal(&normal)
    }

    pub fn runs(&self) -> &[Run] {
        match self {
            Set::Empty => &[],
            Set::One(runs) => runs,
            Set::Two(runs) => runs,
            Set::Many(runs) => runs,
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Set::Empty)
    }

    pub fn as_single(&self) -> Option<AtomId> {
        match self {
            Set::One([run]) if run.start + 1 == run.end => Some(run.start),
            _ => None,
        }
    }

    pub fn atoms(&self) -> impl DoubleEndedIterator<Item = AtomId> + '_ {
        self.runs().iter().flat_map(|run| run.start..run.end)
    }

    pub fn count(&self) -> usize {
        self.runs().iter().map(|run| (run.end - run.start) as usize).sum()
    }

    fn covers(&self, run: Run) -> bool {
        ending_after(self.runs(), run.start).first().is_some_and(|own| own.start <= run.start && run.end <= own.end)
    }

    pub fn is_subset(&self, other: &Set) -> bool {
        self.runs().iter().all(|&run| other.covers(run))
    }

    pub fn union(&self, other: &Set) -> Set {
        match (self, other) {
            (Set::Empty, set) | (set, Set::Empty) => set.clone(),
            _ => {
                let mut runs = Runs::new();
                itertools::merge_join_by(self.runs(), other.runs(), |a, b| a.start <= b.start)
                    .for_each(|run| push(&mut runs, *run.into_inner()));
                Set::from_normal(&runs)
            }
        }
    }

    /// Takes time in the smaller set, and in the result.
    pub fn intersection(&self, other: &Set) -> Set {
        let (small, large) = if self.runs().len() <= other.runs().len() { (self, other) } else { (other, self) };
        let mut runs = Runs::new();
        for run in small.runs() {
            for own in ending_after(large.runs(), run.start).iter().take_while(|own| own.start < run.end) {
                runs.push(Run { start: own.start.max(run.start), end: own.end.min(run.end) });
            }
        }
        Set::from_normal(&runs)
    }

    pub fn difference(&self, other: &Set) -> Set {
        match (self, other) {
            (Set::Empty, _) | (_, Set::Empty) => return self.clone(),
            (Set::Many(a), Set::Many(b)) if Rc::ptr_eq(a, b) => return Set::Empty,
            _ => {}
        }
        let mut runs = Runs::new();
        let mut holes = other.runs();
        for &Run { mut start, end } in self.runs() {
            // Sets of like size move in step, and need no search.
            match holes {
                [first, ..] if first.end > start => {}
                [_, second, ..] if second.end > start => holes = &holes[1..],
                _ => holes = ending_after(holes, start),
            }
            for hole in holes.iter().take_while(|hole| hole.start < end) {
                if start < hole.start {
                    runs.push(Run { start, end: hole.start });
                }
                start = hole.end;
            }
            if start < end {
                runs.push(Run { start, end });
            }
        }
        Set::from_normal(&runs)
    }
}

impl FromIterator<AtomId> for Set {
    fn from_iter<I: IntoIterator<Item = AtomId>>(atoms: I) -> Set {
        let mut runs = Runs::new();
        for atom in atoms {
            match runs.last_mut() {
                Some(last) if last.end == atom => last.end += 1,
                _ => runs.push(Run { start: atom, end: atom + 1 }),
            }
        }
        Set::from_runs(runs)
    }
}

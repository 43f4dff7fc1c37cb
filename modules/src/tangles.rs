//! Which ballots maximal reconvergence allows, from the paths of the invocations alone.
//!
//! This says the same as the interpreter's tangles in another way, and shares no step with them. Each visit
//! to a block is *related* to one earlier visit of the same invocation. Two invocations visit a block
//! together if they made the related visits together.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use spirv_bmc_model::BlockId;

use crate::members::Members;

/// A ballot is recorded in one word.
pub const MAX_GROUP: usize = 32;
/// The last word of an invocation's output has its lane in this many low bits, and its subgroup above them.
pub const LANE_BITS: u32 = 8;
const QUAD: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Visit {
    pub block: u32,
    /// The place of the related visit in the walk. The first visit names itself.
    pub related: u32,
    /// At the head of a case: the selector, or 0 after a fall-through.
    pub selector: Option<u32>,
}

/// How an invocation ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    #[default]
    Returns,
    /// By OpKill, which may leave it running as a helper.
    Killed,
    Terminated,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Walk {
    pub visits: Vec<Visit>,
    /// How many of them it records. It makes the others as a helper.
    pub recorded: usize,
    pub is_demoted: bool,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tangles {
    /// How many invocations a workgroup has.
    pub group: usize,
    pub walks: Vec<Walk>,
}

/// The invocations that must be in a ballot if they share its subgroup, and those that may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub must: Members,
    pub may: Members,
}

/// The invocations are numbered within their workgroup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrongBallot {
    pub block: BlockId,
    pub invocation: usize,
    pub found: Members,
    /// Whether the ballot also has a lane in which there is no invocation.
    pub has_stray_lane: bool,
    pub allowed: Bounds,
}

/// The visits of one workgroup, sorted into those that are made together.
struct DynamicInstances {
    /// For each visit of each walk, the number of its instance.
    numbers: Vec<Vec<usize>>,
    members: Vec<Members>,
}

impl DynamicInstances {
    /// At the head of a case, `choice` tells apart those that came through the switch together. It gets the
    /// invocation, the place of the visit, and the instance that the invocation has just left.
    fn of(walks: &[Walk], choice: impl Fn(usize, usize, usize) -> (usize, u64)) -> DynamicInstances {
        let mut known = FxHashMap::default();
        let mut members = Vec::new();
        let mut number_each = |(invocation, walk): (usize, &Walk)| {
            let mut numbers = Vec::<usize>::with_capacity(walk.visits.len());
            for (place, visit) in walk.visits.iter().enumerate() {
                let chosen = visit.selector.map(|_| choice(invocation, place, numbers[place - 1]));
                let key = (visit.block, numbers.get(visit.related as usize).copied(), chosen);
                let number = *known.entry(key).or_insert(members.len());
                members.resize(members.len().max(number + 1), Members::default());
                members[number] = members[number] | Members::only(invocation);
                numbers.push(number);
            }
            numbers
        };
        DynamicInstances { numbers: walks.iter().enumerate().map(&mut number_each).collect(), members }
    }

    fn finest(walks: &[Walk]) -> DynamicInstances {
        DynamicInstances::of(walks, |invocation, place, left| {
            (left, walks[invocation].visits[place].selector.unwrap_or(0).into())
        })
    }

    fn coarsest(walks: &[Walk]) -> DynamicInstances {
        DynamicInstances::of(walks, |_, _, _| (0, 0))
    }

    fn tangle(&self, invocation: usize, place: usize) -> Members {
        self.members[self.numbers[invocation][place]]
    }

    /// For each instance, the members that are not helpers there.
    fn recorders(&self, walks: &[Walk]) -> Vec<Members> {
        let mut recorders = vec![Members::default(); self.members.len()];
        for (invocation, (numbers, walk)) in self.numbers.iter().zip(walks).enumerate() {
            for &number in &numbers[..walk.recorded] {
                recorders[number] = recorders[number] | Members::only(invocation);
            }
        }
        recorders
    }
}

/// For each recorded visit of each walk of one workgroup.
fn bounds(walks: &[Walk]) -> Vec<Vec<Bounds>> {
    let those = |test: &dyn Fn(usize) -> bool| (0..walks.len()).filter(|&own| test(own)).collect::<Members>();
    let killed = those(&|invocation| walks[invocation].fate == Fate::Killed);
    // A quad may end once all of it is demoted or terminated, wherever its helpers have got to.
    let doomed = those(&|invocation| {
        let mut quad = walks.iter().skip(invocation / QUAD * QUAD).take(QUAD);
        quad.all(|walk| walk.is_demoted || walk.fate != Fate::Returns)
    });
    let [finest, coarsest] = [DynamicInstances::finest(walks), DynamicInstances::coarsest(walks)];
    let recorders = finest.recorders(walks);
    let of_visit = |invocation: usize, place: usize| Bounds {
        must: (finest.tangle(invocation, place) - doomed) | recorders[finest.numbers[invocation][place]],
        may: coarsest.tangle(invocation, place) | killed,
    };
    let of_walk =
        |(invocation, walk): (usize, &Walk)| (0..walk.recorded).map(|place| of_visit(invocation, place)).collect();
    walks.iter().enumerate().map(of_walk).collect()
}

/// The ballots of one workgroup, with invocations in place of lanes.
struct Observed<'a> {
    rows: Vec<&'a [u32]>,
    /// For each invocation, those whose lanes are in the same word of the same subgroup's ballots.
    peers: Vec<Members>,
    /// For each invocation, its bit in that word.
    bits: Vec<u32>,
}

impl<'a> Observed<'a> {
    fn new(rows: Vec<&'a [u32]>) -> Observed<'a> {
        let seats = rows.iter().map(|row| row[row.len() - 1]).collect_vec();
        let peers =
            seats.iter().map(|own| seats.iter().positions(|seat| seat / u32::BITS == own / u32::BITS).collect());
        Observed { peers: peers.collect(), bits: seats.iter().map(|seat| 1 << (seat % u32::BITS)).collect(), rows }
    }

    fn word(&self, invocation: usize, place: usize) -> u32 {
        self.rows[invocation][2 * place + 1]
    }

    fn ballot(&self, invocation: usize, place: usize) -> Members {
        let word = self.word(invocation, place);
        self.peers[invocation].iter().filter(|&peer| word & self.bits[peer] != 0).collect()
    }
}

impl Tangles {
    /// For each recorded visit of each walk.
    pub fn bounds(&self) -> Vec<Vec<Bounds>> {
        self.walks.chunks(self.group).flat_map(bounds).collect()
    }

    /// For each block that the first workgroup visits, its tangles in order, where each switch keeps together all that it may.
    pub fn by_block(&self) -> FxHashMap<BlockId, Vec<Members>> {
        let walks = &self.walks[..self.group];
        let instances = DynamicInstances::coarsest(walks);
        let visits = walks.iter().zip(&instances.numbers).flat_map(|(walk, numbers)| walk.visits.iter().zip(numbers));
        let tangles = visits.unique_by(|&(_, number)| number);
        tangles
            .map(|(visit, &number)| (BlockId(visit.block), instances.members[number]))
            .into_group_map()
            .into_iter()
            .collect()
    }

    /// Whether it fits buffers of this length with `stride` words for each invocation, as one that was stored may not.
    pub(crate) fn fits(&self, length: usize, stride: usize) -> bool {
        let fits = |walk: &Walk| {
            walk.recorded <= walk.visits.len()
                && 2 * walk.recorded < stride
                && walk.visits.first().is_none_or(|first| first.selector.is_none())
        };
        (1..=MAX_GROUP).contains(&self.group)
            && self.walks.len() * stride == length
            && self.walks.len().is_multiple_of(self.group)
            && self.walks.iter().all(fits)
    }

    /// The first ballot that is not allowed, in an output whose paths are right. A stray is a lane with no invocation.
    pub(crate) fn wrong_ballot(&self, output: &[u32], stride: usize, allows_strays: bool) -> Option<WrongBallot> {
        self.walks.chunks(self.group).zip(output.chunks(self.group * stride)).find_map(|(walks, output)| {
            let observed = Observed::new(output.chunks(stride).collect());
            out_of_bounds(walks, &observed, allows_strays).or_else(|| inconsistent(walks, &observed))
        })
    }
}

fn recorded_visits(walks: &[Walk]) -> impl Iterator<Item = (usize, usize)> {
    walks.iter().enumerate().flat_map(|(invocation, walk)| (0..walk.recorded).map(move |place| (invocation, place)))
}

fn out_of_bounds(walks: &[Walk], observed: &Observed, allows_strays: bool) -> Option<WrongBallot> {
    let bounds = bounds(walks);
    recorded_visits(walks).find_map(|(invocation, place)| {
        let Bounds { must, may } = bounds[invocation][place];
        let allowed = Bounds { must: must & observed.peers[invocation], may: may & observed.peers[invocation] };
        let found = observed.ballot(invocation, place);
        let has_stray_lane = !allows_strays && observed.word(invocation, place).count_ones() != found.0.count_ones();
        let is_wrong = has_stray_lane || !allowed.must.is_within(found) || !found.is_within(allowed.may);
        let block = BlockId(walks[invocation].visits[place].block);
        is_wrong.then_some(WrongBallot { block, invocation, found, has_stray_lane, allowed })
    })
}

/// The ballot at the head of a case shows what the switch has chosen, and that decides every other ballot.
fn inconsistent(walks: &[Walk], observed: &Observed) -> Option<WrongBallot> {
    let shown = |invocation: usize, place: usize| {
        if place < walks[invocation].recorded { (0, observed.ballot(invocation, place).0) } else { (1, 0) }
    };
    let instances = DynamicInstances::of(walks, |invocation, place, _| shown(invocation, place));
    let recorders = instances.recorders(walks);
    // A helper records nothing, so the bounds alone speak of it.
    let unknown: Members = walks.iter().positions(|walk| walk.is_demoted || walk.fate == Fate::Killed).collect();
    let mut tangle_of_way = FxHashMap::default();
    recorded_visits(walks).find_map(|(invocation, place)| {
        let Visit { block, selector, .. } = walks[invocation].visits[place];
        let found = observed.ballot(invocation, place);
        let together = recorders[instances.numbers[invocation][place]] & observed.peers[invocation];
        // Those that come to a case from one tangle in the same way cannot part.
        let way =
            selector.map(|_| (instances.numbers[invocation][place - 1], block, selector, observed.peers[invocation]));
        let companions = way.map_or(together, |way| *tangle_of_way.entry(way).or_insert(together));
        let allowed = Bounds { must: together | companions, may: together | unknown };
        let is_wrong = !allowed.must.is_within(found) || !found.is_within(allowed.may);
        is_wrong.then_some(WrongBallot { block: BlockId(block), invocation, found, has_stray_lane: false, allowed })
    })
}

//! Every answer in a scope.

use std::ops::ControlFlow;

use spirv_bmc_encoder::Size;
use spirv_bmc_model::{Cfg, Rulebook};

use crate::enumeration::{Found, FoundForm, Spelled};
use crate::growth::{Crop, Growers};
use crate::tuning::{GROW_FIRST_FROM_BLOCKS, GROW_ON_FROM_BLOCKS, GROWN_FIRST};
use crate::{Question, Search, Stopped};

impl Search {
    /// Finds each CFG in scope that answers the question, once. `prepare` mostly runs on the worker
    /// threads; `consume` gets its results in batches on this thread, and may break off the search.
    pub fn enumerate<T: Send>(
        &self,
        book: &Rulebook,
        question: &Question,
        prepare: impl Fn(Found) -> T + Sync,
        mut consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        let mut growers = Growers::new(book, question, self);
        for size in self.scope.sizes() {
            let flow = if size.blocks < GROW_FIRST_FROM_BLOCKS || self.plain {
                self.enumerate_size(
                    book,
                    question,
                    size,
                    |spelled| prepare(Found(FoundForm::Spelled(spelled))),
                    &mut consume,
                )?
            } else {
                self.enumerate_large(&mut growers, size, &prepare, &mut consume)?
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Nobody waits for all the answers of a large size, so the first ones are grown, which makes them quick and rich.
    fn enumerate_large<T: Send>(
        &self,
        growers: &mut Growers,
        size: Size,
        prepare: impl Fn(Found) -> T + Sync,
        mut consume: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Stopped> {
        let wanted = if size.blocks < GROW_ON_FROM_BLOCKS { GROWN_FIRST } else { usize::MAX };
        let mut crop = Crop::new(size, 0);
        let flow = crop.extend(growers, wanted, |cfg| {
            let is_own = self.shard.holds(|| cfg.digest());
            if is_own { consume(vec![prepare(Found(FoundForm::Grown(&cfg)))]) } else { ControlFlow::Continue(()) }
        })?;
        if flow.is_break() {
            return Ok(flow);
        }
        let prepare_if_new = |spelled: Spelled| {
            (crop.seen.is_empty() || !crop.has(&spelled.cfg())).then(|| prepare(Found(FoundForm::Spelled(spelled))))
        };
        self.enumerate_size(growers.book, growers.question, size, prepare_if_new, |batch| {
            consume(batch.into_iter().flatten().collect())
        })
    }

    /// Calls `visit`, on all threads, with each CFG in scope that is valid under `spirv`, and says how
    /// many there were. A panic in it ends the search and is passed on, so it may assert.
    pub fn for_each_valid(&self, visit: impl Fn(Cfg) + Sync) -> Result<usize, Stopped> {
        let mut book = Rulebook::default();
        let spirv = book.spirv();
        let valid = Question::valid(&mut book, &spirv);
        self.count_with(&book, &valid, |found| visit(found.cfg()))
    }

    /// How many CFGs in scope answer the question.
    pub fn count(&self, book: &Rulebook, question: &Question) -> Result<usize, Stopped> {
        self.count_with(book, question, |_| ())
    }

    fn count_with(&self, book: &Rulebook, question: &Question, visit: impl Fn(Found) + Sync) -> Result<usize, Stopped> {
        let mut count = 0;
        let tally = |batch: Vec<()>| {
            count += batch.len();
            ControlFlow::Continue(())
        };
        self.enumerate(book, question, visit, tally).map(|_| count)
    }
}

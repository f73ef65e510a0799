//! Applies fixes a round at a time, re-scanning after each, until none is left.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::edit::Refusal;
use super::propose::{self, Allowed, Attempt, Choice};
use super::store::{Store, Texts};
use super::survey::{Key, Survey};
use super::verify;
use crate::scan::{self, Finding, Loaded};

/// Each round clears a finding of a block, so this is far more than any real block needs.
const MOST_ROUNDS: usize = 400;

pub const BY_ANOTHER: &str = "The unsafe fix of another finding clears it.";

/// The code after some fixes.
#[derive(Clone)]
pub struct State {
    pub texts: Texts,
    pub survey: Rc<Survey>,
    /// Each finding that has gone, and what its fix can cause.
    pub cleared: BTreeMap<Key, (Finding, Option<String>)>,
}

pub struct Fixer<'a> {
    request: &'a scan::Request,
    extra: Option<&'a Arc<Loaded>>,
    pub store: Store,
    pub state: State,
    /// Why the findings that have a fix are still there.
    pub refusals: FxHashMap<Key, Refusal>,
    /// The fixes that were made on trial and taken back.
    pub dropped: FxHashMap<Choice, Refusal>,
    /// Whether a fix is left that a diff cannot show.
    pub holds_back: bool,
}

impl<'a> Fixer<'a> {
    pub fn new(request: &'a scan::Request, extra: Option<&'a Arc<Loaded>>) -> Result<Self> {
        let survey = Rc::new(Survey::take(request, extra)?);
        let store = Store::new(&survey, request);
        let (texts, cleared, refusals, dropped) = Default::default();
        Ok(Self {
            request,
            extra,
            store,
            state: State { texts, survey, cleared },
            refusals,
            dropped,
            holds_back: false,
        })
    }

    pub fn run(&mut self, allowed: Allowed) -> Result<()> {
        let mut overreaching = FxHashMap::default();
        // What was dropped may work once other fixes are in, and a second run must find nothing to do.
        let mut deserves_retry = false;
        self.dropped.clear();
        for _ in 0..MOST_ROUNDS {
            let base = self.state.clone();
            overreaching.extend(self.dropped.clone());
            let round = propose::round(&base.survey, &self.store, allowed, &overreaching);
            (self.refusals, self.holds_back) = (round.refusals, round.holds_back);
            if round.attempts.is_empty() && round.overreaching.is_empty() {
                if !std::mem::take(&mut deserves_retry) {
                    break;
                }
                overreaching.clear();
                self.dropped.clear();
            }
            for (attempt, why) in round.overreaching {
                overreaching.extend(attempt.choices.into_iter().map(|choice| (choice, why.clone())));
            }
            // Only indirect edits must leave all else as it was, so they are tried apart.
            let (indirect, direct): (Vec<_>, Vec<_>) = round.attempts.iter().partition(|one| one.edit.is_indirect);
            let mut accepted = Vec::new();
            self.settle(&base, &mut accepted, &direct)?;
            self.settle(&base, &mut accepted, &indirect)?;
            let has_rejects = !self.dropped.is_empty() || !overreaching.is_empty();
            deserves_retry |= has_rejects && !accepted.is_empty();
        }
        Ok(())
    }

    /// Tries `attempts` on top of those accepted in this round, and narrows down only if something goes wrong.
    fn settle<'r>(&mut self, base: &State, accepted: &mut Vec<&'r Attempt>, attempts: &[&'r Attempt]) -> Result<()> {
        if attempts.is_empty() {
            return Ok(());
        }
        let texts = self.spliced(base, accepted.iter().chain(attempts).copied());
        let mut request = self.request.clone();
        request.overlay.extend(self.store.overlay(&texts));
        let survey = Survey::take(&request, self.extra)?;
        let faults = verify::faults(&self.state.survey, &survey, attempts);
        if faults.is_empty() {
            self.accept(texts, survey, attempts);
            accepted.extend(attempts);
            return Ok(());
        }
        drop((texts, request, survey));
        let only = (attempts.len() == 1).then_some(0);
        let blamed: FxHashMap<_, _> =
            faults.into_iter().rev().filter_map(|(at, why)| Some((only.or(at)?, why))).collect();
        if blamed.len() == attempts.len() {
            for (at, why) in blamed {
                self.dropped.extend(attempts[at].choices.iter().map(|choice| (choice.clone(), why.clone())));
            }
            return Ok(());
        }
        let is_suspect =
            |at: &usize| if blamed.is_empty() { *at >= attempts.len() / 2 } else { blamed.contains_key(at) };
        let (suspects, others): (Vec<_>, Vec<_>) = (0..attempts.len()).partition(is_suspect);
        [others, suspects].into_iter().try_for_each(|group| {
            self.settle(base, accepted, &group.into_iter().map(|at| attempts[at]).collect::<Vec<_>>())
        })
    }

    fn spliced<'r>(&self, base: &State, attempts: impl Iterator<Item = &'r Attempt>) -> Texts {
        let mut splices: Vec<_> = attempts.flat_map(|attempt| &attempt.edit.splices).collect();
        splices.sort_by(|a, b| (&a.path, a.start, a.end).cmp(&(&b.path, b.start, b.end)));
        let files = base.survey.files.iter();
        let sources: FxHashMap<_, _> = files.map(|file| (self.store.real(&file.path), &file.text)).collect();
        let mut texts = base.texts.clone();
        for splices in splices.chunk_by(|a, b| a.path == b.path) {
            let (old, mut new, mut done) = (sources[splices[0].path.as_path()], String::new(), 0);
            for splice in splices {
                new.extend([&old[done..splice.start], &splice.text]);
                done = splice.end;
            }
            texts.insert(splices[0].path.clone(), new + &old[done..]);
        }
        texts
    }

    fn accept(&mut self, texts: Texts, survey: Survey, attempts: &[&Attempt]) {
        let owned = attempts.iter().flat_map(|attempt| attempt.targets.iter().map(move |(id, _)| (id, attempt)));
        let owners: FxHashMap<_, _> = owned.collect();
        let State { survey: earlier, cleared, .. } = &mut self.state;
        cleared.retain(|key, _| survey.finding(key).is_none());
        // One edit may clear the findings of several rules, also on a neighbour.
        let is_any_risky = attempts.iter().any(|attempt| attempt.consequence.is_some());
        for (key, finding) in earlier.open().filter(|(key, finding)| survey.has_cleared(key, finding)) {
            let by_another = || is_any_risky.then(|| BY_ANOTHER.to_owned());
            let consequence = owners.get(&key.id).map_or_else(by_another, |attempt| attempt.consequence.clone());
            cleared.insert(key.clone(), (finding.clone(), consequence));
        }
        (self.state.texts, self.state.survey) = (texts, Rc::new(survey));
    }
}

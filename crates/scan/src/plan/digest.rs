//! Cuts a review down to a size that a model or a person takes in at once.

use hardpan_rules::Severity;
use serde::Serialize;

use super::Review;

/// A digest's most JSON, whatever the size of the plan.
pub const DIGEST_BYTES: usize = 3900;

/// Room for the summary, `omitted` and the keys.
const FRAME_BYTES: usize = 680;

impl Review {
    /// Only counts the new findings that are less severe than `least`.
    pub fn without_findings_below(mut self, least: Severity) -> Self {
        let total = self.new_findings.len();
        self.new_findings.retain(|issue| issue.severity >= least);

        let dropped = total - self.new_findings.len();
        if dropped > 0 {
            *self.omitted.entry("new_findings").or_default() += dropped;
        }
        self
    }

    /// The review within `bytes` of JSON. The summary stays whole, and `omitted` counts what each list lost.
    pub fn digest(mut self, bytes: usize) -> Self {
        // Findings that the change did not cause, and resources that it does not touch, are only counted.
        self.existing_findings.clear();
        if self.is_plan {
            self.resources.clear();
        }

        // The lists take turns, so that a long one cannot crowd out the others. Losses get the most entries a turn.
        let mut shares = [
            Share::new("errors", &mut self.errors, 1),
            Share::new("data_loss", &mut self.data_loss, 4),
            Share::new("cannot_judge", &mut self.cannot_judge, 2),
            Share::new("protections_removed", &mut self.protections_removed, 3),
            Share::new("changes", &mut self.changes, 2),
            Share::new("paths_opened", &mut self.paths_opened, 1),
            Share::new("new_findings", &mut self.new_findings, 1),
            Share::new("by_type", &mut self.by_type, 1),
            Share::new("resources", &mut self.resources, 1),
        ];

        let mut room = bytes.saturating_sub(FRAME_BYTES);
        loop {
            let room_before = room;
            for share in &mut shares {
                room -= share.take_turn(room);
            }
            if room == room_before {
                break;
            }
        }

        for share in shares {
            let dropped = share.list.cut_to(share.kept);
            if dropped > 0 {
                *self.omitted.entry(share.name).or_default() += dropped;
            }
        }
        self
    }
}

/// One list's share of a digest.
struct Share<'a> {
    /// The list's name in JSON.
    name: &'static str,
    list: &'a mut dyn List,
    entries_per_turn: usize,
    /// How many of its first entries have found room.
    kept: usize,
}

impl<'a> Share<'a> {
    fn new(name: &'static str, list: &'a mut dyn List, entries_per_turn: usize) -> Self {
        Self {
            name,
            list,
            entries_per_turn,
            kept: 0,
        }
    }

    /// Keeps the next entries that fit in `room` bytes, and gives how many bytes they take.
    fn take_turn(&mut self, room: usize) -> usize {
        let mut used = 0;
        for _ in 0..self.entries_per_turn {
            match self.list.bytes_of(self.kept) {
                Some(bytes) if used + bytes <= room => {
                    used += bytes;
                    self.kept += 1;
                }
                _ => break,
            }
        }
        used
    }
}

/// A list of the review, whatever the type of its entries.
trait List {
    /// The size of an entry as JSON, with its comma. `None` past the end.
    fn bytes_of(&self, index: usize) -> Option<usize>;

    /// Gives how many entries were dropped.
    fn cut_to(&mut self, length: usize) -> usize;
}

impl<T: Serialize> List for Vec<T> {
    fn bytes_of(&self, index: usize) -> Option<usize> {
        let json = serde_json::to_vec(self.get(index)?).ok()?;
        Some(json.len() + 1)
    }

    fn cut_to(&mut self, length: usize) -> usize {
        let dropped = self.len() - length;
        self.truncate(length);
        dropped
    }
}

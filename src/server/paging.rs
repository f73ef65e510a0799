//! Cuts a reply's lists to a size, as if they were one list.

use serde::Serialize;
use serde_json::Value;

/// Call [`Pager::take`] on each list in turn, most important first.
pub struct Pager {
    offset: usize,
    /// Bytes of JSON left.
    room: usize,
    /// Items passed so far, in all lists.
    seen: usize,
    next_offset: Option<usize>,
}

impl Pager {
    pub fn new(offset: usize, room: usize) -> Self {
        Self { offset, room, seen: 0, next_offset: None }
    }

    /// This page's items of a list. Its first item is taken whatever its size, so that paging always moves on.
    pub fn take<T: Serialize>(&mut self, items: &[T]) -> serde_json::Result<Vec<Value>> {
        let mut taken = Vec::new();
        for (position, item) in (self.seen..).zip(items).skip(self.offset.saturating_sub(self.seen)) {
            if self.next_offset.is_some() {
                break;
            }
            let item = serde_json::to_value(item)?;
            let size = item.to_string().len() + ",".len();
            if size > self.room && position > self.offset {
                self.next_offset = Some(position);
            } else {
                self.room = self.room.saturating_sub(size);
                taken.push(item);
            }
        }
        self.seen += items.len();
        Ok(taken)
    }

    /// Where the next page starts, if anything was left out.
    pub fn next_offset(&self) -> Option<usize> {
        self.next_offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_any_size_add_up_to_the_lists() {
        let lists = [vec!["a", "long one"], vec![], vec!["b", "c", "another long one", "d"]];
        for room in 0..60 {
            let (mut offset, mut joined) = (Some(0), [vec![], vec![], vec![]]);
            while let Some(start) = offset {
                let mut pager = Pager::new(start, room);
                joined.iter_mut().zip(&lists).for_each(|(joined, list)| joined.extend(pager.take(list).unwrap()));
                offset = pager.next_offset();
            }
            assert_eq!(joined, lists);
        }
    }
}

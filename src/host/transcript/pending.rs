//! Calls that wait for their results.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Item, Sink};

const MAX_WAITING: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Pending(VecDeque<(String, Vec<Item>)>);

impl Pending {
    /// What waits is saved with the reader, so it is redacted first.
    pub fn hold(&mut self, id: &str, items: Vec<Item>, sink: &mut Sink<'_>) {
        let items = items.into_iter().map(|item| Item {
            at: item.at.or(sink.at),
            ..item.redacted()
        });
        self.0.push_back((id.to_owned(), items.collect()));
        if self.0.len() > MAX_WAITING {
            self.0
                .pop_front()
                .into_iter()
                .flat_map(|(_, items)| items)
                .for_each(|item| sink.push(item));
        }
    }

    pub fn take(&mut self, id: &str) -> Option<Vec<Item>> {
        self.0
            .remove(self.0.iter().position(|(waiting, _)| waiting == id)?)
            .map(|(_, items)| items)
    }

    pub fn flush(&mut self, sink: &mut Sink<'_>) {
        self.0
            .drain(..)
            .flat_map(|(_, items)| items)
            .for_each(|item| sink.push(item));
    }
}

/// `text` as the added or removed lines of a diff.
pub(super) fn marked(mark: char, text: &str) -> String {
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}

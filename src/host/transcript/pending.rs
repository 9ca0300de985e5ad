//! Calls that wait for a later line of the transcript to give their results.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::item::Item;
use super::parser::Sink;

/// Past this many, the oldest call is given out without a result.
const MAX_WAITING: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::host) struct PendingCalls(VecDeque<AwaitedCall>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct AwaitedCall {
    id: String,
    items: Vec<Item>,
}

impl PendingCalls {
    pub fn hold(&mut self, id: &str, items: Vec<Item>, sink: &mut Sink<'_>) {
        // Waiting items are saved with the parser, so they are redacted first.
        let items = items.into_iter().map(|item| sink.dated(item.redacted()));
        self.0.push_back(AwaitedCall {
            id: id.to_owned(),
            items: items.collect(),
        });

        if self.0.len() > MAX_WAITING
            && let Some(oldest) = self.0.pop_front()
        {
            sink.push_all(oldest.items);
        }
    }

    pub fn take(&mut self, id: &str) -> Option<Vec<Item>> {
        let position = self.0.iter().position(|call| call.id == id)?;
        Some(self.0.remove(position)?.items)
    }

    pub fn flush(&mut self, sink: &mut Sink<'_>) {
        for call in self.0.drain(..) {
            sink.push_all(call.items);
        }
    }
}

//! The list of all views, which the faces hand to the ledger.

use crate::ledger::ViewKind;

pub const ALL: &[ViewKind] = &[];

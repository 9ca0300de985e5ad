//! The list of all types of view.
//!
//! Each feature defines its own, and a checkpoint must save them together. The ledger lies below
//! the features and cannot name them, so the faces hand it this list.

use crate::changes::Files;
use crate::checks::Evidence;
use crate::cooperate::{Claims, Tasks};
use crate::ledger::ViewKind;
use crate::ledger::views::Session;
use crate::notes::{NoteIndex, NotePage, NotesAt};
use crate::session::{Callers, Context, NameOwner, Roster};
use crate::undo::Losses;

pub const ALL: &[ViewKind] = &[
    ViewKind::of::<Context>(),
    ViewKind::of::<Session>(),
    ViewKind::of::<Roster>(),
    ViewKind::of::<NameOwner>(),
    ViewKind::of::<Callers>(),
    ViewKind::of::<Files>(),
    ViewKind::of::<Claims>(),
    ViewKind::of::<Tasks>(),
    ViewKind::of::<NotePage>(),
    ViewKind::of::<NoteIndex>(),
    ViewKind::of::<NotesAt>(),
    ViewKind::of::<Evidence>(),
    ViewKind::of::<Losses>(),
];

//! The views that make up the state. Each is bounded, whatever the length of the journal.

mod board;
mod context;
mod evidence;
mod files;
mod notes;
mod roster;
mod session;

use std::io;

pub use board::{Callers, Claims, Tasks};
pub use context::{CommandRun, Context, Recovery, Refusal};
pub use evidence::{Evidence, Ran};
pub use files::{Departure, Files, OpenCall, Uncommitted, WorktreeFiles};
pub use notes::{NoteIndex, NotePage, NotesAt, StoredNote};
pub use roster::{Life, NameOwner, Presence, Roster};
pub use session::{Ending, Session};

use super::View;

pub(super) trait Visitor {
    fn visit<V: View>(&mut self) -> io::Result<()>;
}

pub(super) fn visit_all(visitor: &mut impl Visitor) -> io::Result<()> {
    visitor.visit::<Context>()?;
    visitor.visit::<Session>()?;
    visitor.visit::<Roster>()?;
    visitor.visit::<NameOwner>()?;
    visitor.visit::<Claims>()?;
    visitor.visit::<Tasks>()?;
    visitor.visit::<Callers>()?;
    visitor.visit::<NotePage>()?;
    visitor.visit::<NoteIndex>()?;
    visitor.visit::<NotesAt>()?;
    visitor.visit::<Evidence>()?;
    visitor.visit::<Files>()
}

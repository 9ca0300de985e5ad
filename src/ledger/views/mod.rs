//! The views that make up the state. Each is bounded, whatever the length of the journal.

mod session;

use std::io;

pub use session::{Ending, Session};

use super::View;
use crate::changes::Files;
use crate::checks::Evidence;
use crate::cooperate::{Claims, Tasks};
use crate::notes::{NoteIndex, NotePage, NotesAt};
use crate::session::{Callers, Context, NameOwner, Roster};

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

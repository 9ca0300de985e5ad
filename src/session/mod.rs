//! Who an actor is, where it came from, and whether it is live.
//!
//! An actor is a session's main agent or one of its subagents. A session, its subagents, and the
//! sessions that continue it after a fork or a `/clear` are one owner of their work.

mod callers;
mod context;
mod describe;
mod lineage;
pub mod names;
mod participant;
mod roots;
mod roster;

pub use callers::{Callers, mcp_actor};
pub use context::{Context, Recovery, Refusal};
pub use describe::{ActorNames, PERSON, ending};
pub use names::NameOwner;
pub use participant::Participant;
pub use roots::{record_move, root_of};
pub use roster::{Liveness, Roster, RosterEntry};

//! Who an actor is, where it came from, and whether it is live.

mod callers;
mod context;
mod describe;
pub mod names;
mod roster;

pub use callers::{Callers, mcp_actor};
pub use context::{Context, Recovery, Refusal};
pub use describe::{ActorNames, ending};
pub use roster::{Liveness, NameOwner, Roster, RosterEntry};

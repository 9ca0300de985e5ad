//! Finding out, from the disk, the ledger and git, what the rules need to know.

mod after_tool;
mod before_tool;
mod exposed;
mod kept;
mod ownership;
mod squashed;
mod touches;
mod turn_end;

mod unreachable;

pub use after_tool::EndedCall;
pub use before_tool::PendingCall;
pub use unreachable::Unreachable;

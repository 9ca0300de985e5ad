//! The time by which a piece of work must be over.

use std::time::{Duration, Instant};

/// A hook has one deadline, and each slow step gets a share of what is left of it.
/// A command that a person runs has none.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NONE: Self = Self(None);

    pub fn after(duration: Duration) -> Self {
        Self(Some(Instant::now() + duration))
    }

    pub fn is_set(self) -> bool {
        self.0.is_some()
    }

    /// How long a step may take: its own `limit`, or the time that is left if that is less.
    pub fn allow(self, limit: Duration) -> Duration {
        match self.0 {
            Some(end) => limit.min(end.saturating_duration_since(Instant::now())),
            None => limit,
        }
    }

    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

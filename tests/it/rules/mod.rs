//! Each rule, as its row in the manual reads.

mod commits;
mod discards;
mod doubts;
mod foresight;
mod irreversible;
mod losses;
mod next_morning;
mod overlaps;
mod setup;

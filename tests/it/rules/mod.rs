//! Each rule, as its row in the manual reads.

mod commits;
mod discards;
mod doubts;
mod foresight;
mod irreversible;
mod overlaps;
mod setup;

//! What no scan keeps is kept by a backup of the call, or is asked about.

mod ignored;
mod outside;
mod setup;
mod store;

//! Turns and lines: `undo`, `redo`, `diff`, `stage`, `blame`, `show COMMIT`, and `restore` by merge.

mod any_edits;
mod blame;
mod interrupted;
mod listings;
mod model;
mod partly;
mod renames;
mod restore;
mod secrets;
mod setup;
mod stage;
mod undo;

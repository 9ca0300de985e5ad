//! Turns and lines: `undo`, `redo`, `diff`, `stage`, `blame`, `show COMMIT`, and `restore` by merge.

mod any_edits;
mod blame;
mod interrupted;
mod listings;
mod model;
mod restore;
mod setup;
mod stage;
mod undo;

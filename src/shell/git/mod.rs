//! Notes what git's subcommands do to files, to the index and to references.

mod files;
mod history;
mod pathspec;
mod push;
mod reporting;
mod run;
mod stash;

//! Notes what git's subcommands do to files, to the index and to references.

mod checkout;
mod clean;
mod files;
mod history;
mod jj;
mod pathspec;
mod push;
mod reporting;
mod run;
mod safe_options;
mod settings;
mod stash;

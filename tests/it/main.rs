//! Every integration test, in one program. Those marked `ignore` drive a real host; `scripts/test` runs them.

mod attribution;
mod briefing;
mod commands;
mod compaction;
mod hook_contract;
mod install;
mod ledger;
mod no_work_lost;
mod real_codex;
mod repositories;
mod restore;
mod rules;
mod settings;
mod support;

//! Every integration test, in one program. Those marked `ignore` drive a real host; `scripts/test` runs them.

mod attribution;
mod briefing;
mod checks;
mod chronicle;
mod commands;
mod compaction;
mod consult;
mod cooperation;
mod fail_safe;
mod hook_contract;
mod install;
mod ledger;
mod mcp;
mod no_work_lost;
mod notes;
mod real_claude;
mod real_codex;
mod release;
mod repositories;
mod restore;
mod rules;
mod settings;
mod summaries;
mod support;
mod sync;
mod upgrade;

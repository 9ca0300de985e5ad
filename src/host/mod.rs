//! One adapter for each host, and the types in which the rest of hookledger talks to them.
//!
//! A host's folder holds everything that is particular to it, in four parts.
//!
//! | Part | Job | Declared in |
//! |---|---|---|
//! | `IDENTITY` | Its names and its directory | `identity.rs` |
//! | `Protocol` | Events, replies, who is calling, and which paths are hidden | `protocol.rs` |
//! | `Transcripts` | Finding and reading past sessions | `transcript/parser.rs` |
//! | `Setup` | Installing, uninstalling and diagnosis | `setup/adapter.rs` |
//!
//! `list.rs` lists the hosts, and `wire/` has the formats that several of them share.
//! `mcp_call/` reads the calls of MCP tools, which all hosts name alike.

mod claude;
mod codex;

mod dispatch;
mod event;
mod hidden;
mod identity;
mod json;
mod list;
mod mcp_call;
mod payload;
mod protocol;
mod read_only;
mod reply;
pub(crate) mod setup;
pub(crate) mod transcript;
mod wire;

pub(crate) use dispatch::{
    actors_from_env, call_from_env, config_dir, decode, mcp_caller, product_name,
};
pub use event::{Event, ExternalCall, Kind, Report, Tool, ToolCall};
pub use hidden::HiddenPaths;
pub(crate) use list::{DEFAULT, HOOKED};
pub(crate) use list::{program_of, setup_of};
pub(crate) use mcp_call::describes_mcp_call;
pub(crate) use payload::MAX_PAYLOAD_BYTES;
pub(crate) use protocol::McpCaller;
pub(crate) use read_only::ReadOnlyRun;
pub use reply::Reply;

pub use crate::ledger::schema::{Source, Step, StepStatus};
pub use crate::shell::{Read, Write};

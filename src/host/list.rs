//! The list of hosts, and the lookups that are made from it.
//!
//! Each part of an adapter has a table of its own. A hook program looks only in `IDENTITIES` and
//! `PROTOCOLS`, so the linker leaves the installers and the transcript parsers out of it.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::protocol::Protocol;
use super::setup::{HostProgram, Setup};
use super::transcript::TranscriptInfo;
use super::transcript::parser::{Parser, TranscriptFiles, Transcripts};
use crate::ledger::Host;

/// Makes the tables from a list of `folder::Adapter` entries. All have the order of the list.
macro_rules! hosts {
    ($($folder:ident::$adapter:ident,)+) => {
        const COUNT: usize = [$(stringify!($folder)),+].len();

        /// The hosts that have an adapter, and so have hooks.
        pub const HOOKED: [Host; COUNT] = [$(super::$folder::IDENTITY.host),+];

        const IDENTITIES: [Identity; COUNT] = [$(super::$folder::IDENTITY),+];
        pub(super) const PROTOCOLS: [&dyn Protocol; COUNT] = [$(&super::$folder::$adapter),+];
        const SETUPS: [&dyn Setup; COUNT] = [$(&super::$folder::$adapter),+];
        const TRANSCRIPT_FILES: [TranscriptFiles; COUNT] = [$(super::$folder::$adapter::FILES),+];

        /// The parser of one transcript, as an enum so that it can be saved.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(super) enum AnyParser {
            $($adapter(<super::$folder::$adapter as Transcripts>::Parser),)+
            #[serde(skip)]
            NoAdapter,
        }

        impl AnyParser {
            pub fn new(host: Host, path: &Path, info: &mut TranscriptInfo) -> Self {
                $(if host == super::$folder::IDENTITY.host {
                    return Self::$adapter(Parser::new(path, info));
                })+
                Self::NoAdapter
            }

            pub fn get(&mut self) -> Option<&mut dyn Parser> {
                match self {
                    $(Self::$adapter(parser) => Some(parser),)+
                    Self::NoAdapter => None,
                }
            }
        }
    };
}

// Add a host at the end: a saved parser is stored under its host's position in this list.
hosts! {
    codex::Codex,
    claude::Claude,
}

/// The host that is meant when `--host` is left out.
pub const DEFAULT: Host = HOOKED[0];

fn position(host: Host) -> Result<usize> {
    HOOKED
        .iter()
        .position(|listed| *listed == host)
        .with_context(|| format!("this version of hookledger has no adapter for {host}"))
}

pub(super) fn identity_of(host: Host) -> Result<Identity> {
    Ok(IDENTITIES[position(host)?])
}

pub(super) fn protocol_of(host: Host) -> Result<&'static dyn Protocol> {
    Ok(PROTOCOLS[position(host)?])
}

pub(super) fn transcript_files_of(host: Host) -> Result<TranscriptFiles> {
    Ok(TRANSCRIPT_FILES[position(host)?])
}

/// How `host` is installed and examined.
pub fn setup_of(host: Host) -> Result<&'static dyn Setup> {
    Ok(SETUPS[position(host)?])
}

/// The host's own program on this machine.
pub fn program_of(host: Host) -> Result<HostProgram> {
    Ok(HostProgram::new(identity_of(host)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::setup::{manifest, our_program};
    use crate::host::{config_dir, decode, transcript};

    #[test]
    fn a_host_without_an_adapter_is_not_taken_for_another() {
        for host in [Host::PERSON, Host::OTHER, Host::named("newcomer")] {
            let mut reader = transcript::Reader::new(host, Path::new("one.jsonl"));

            assert!(decode(host, b"{}", "Stop").is_err());
            assert!(config_dir(host).is_err());
            assert!(setup_of(host).is_err());
            assert!(!transcript::is_transcript(host, "one.jsonl"));
            assert!(reader.read(&mut &b"{}\n"[..], 3, &mut Vec::new()).is_err());
        }
    }

    #[test]
    fn every_manifest_names_only_programs_that_an_uninstall_recognises() {
        for setup in SETUPS {
            let hooks = manifest::parse(setup.manifest()).unwrap();

            assert!(!hooks.is_empty());
            for hook in hooks {
                assert_eq!(our_program(&hook.command), Some(hook.command));
            }
        }
    }
}

//! What differs between releases of Codex.

use crate::host::setup::{Condition, HostVersion};

/// Before this release, Codex takes a refusal that comes with context for a failed hook, and runs
/// the call. It also has no advice before a tool, and no hooks for a compaction.
pub(super) const OLDEST_SUPPORTED: HostVersion = release(129);
/// Before this release, hooks run only if their feature flag is set.
pub(super) const HOOKS_ON_BY_DEFAULT: HostVersion = release(124);
/// From this release, the feature flag has its present name.
pub(super) const FEATURE_RENAMED: HostVersion = release(129);
/// From this release, hooks run only once they are trusted.
pub(super) const TRUST_REQUIRED: HostVersion = release(129);

/// Something that hookledger can do only from a certain release on.
struct Addition {
    since: HostVersion,
    what: &'static str,
}

const ADDITIONS: [Addition; 3] = [
    Addition {
        since: release(133),
        what: "subagents",
    },
    Addition {
        since: release(145),
        what: "the end of a session, and other servers' MCP tools",
    },
    Addition {
        since: release(148),
        what: "commands' outcomes",
    },
];

const fn release(minor: u32) -> HostVersion {
    HostVersion {
        major: 0,
        minor,
        patch: 0,
    }
}

/// A version that is unknown is taken to be a recent one.
pub(super) fn is_before(version: Option<HostVersion>, release: HostVersion) -> bool {
    version.is_some_and(|version| version < release)
}

pub(super) fn condition(version: HostVersion) -> Condition {
    if version < OLDEST_SUPPORTED {
        return Condition::Problem {
            detail: format!(
                "Codex {version} is too old: hookledger needs {OLDEST_SUPPORTED} or later, \
                 and cannot be relied on to stop a call here"
            ),
            fix: "upgrade Codex, and run `hookledger install-hooks` again".into(),
        };
    }

    let missing: Vec<String> = ADDITIONS
        .iter()
        .filter(|addition| version < addition.since)
        .map(|addition| format!("{} (0.{})", addition.what, addition.since.minor))
        .collect();
    if missing.is_empty() {
        return Condition::Ok(version.to_string());
    }

    Condition::Note(format!(
        "Codex {version} is too old for: {}. Upgrading Codex brings them.",
        missing.join("; ")
    ))
}

//! What differs between releases of Codex.

use crate::host::setup::HostVersion;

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

const ADDITIONS: [Addition; 7] = [
    Addition {
        since: release(116),
        what: "prompts",
    },
    Addition {
        since: release(117),
        what: "shell commands and the rules on them",
    },
    Addition {
        since: release(124),
        what: "patches",
    },
    Addition {
        since: release(129),
        what: "advice before a tool, and recovery after compaction",
    },
    Addition {
        since: release(133),
        what: "subagents",
    },
    Addition {
        since: release(145),
        what: "the end of a session",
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

pub(super) fn missing_features(version: HostVersion) -> Option<String> {
    let missing: Vec<String> = ADDITIONS
        .iter()
        .filter(|addition| version < addition.since)
        .map(|addition| format!("{} (0.{})", addition.what, addition.since.minor))
        .collect();
    if missing.is_empty() {
        return None;
    }

    Some(format!(
        "Codex {version} is too old for: {}. Upgrading Codex brings them.",
        missing.join("; ")
    ))
}

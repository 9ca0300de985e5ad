//! Ways to look at files and at the store.

use crate::support::{Agent, Repo};

impl Repo {
    /// The type, mode, link target and bytes of everything at or below each of `paths`.
    pub fn describe_files(&self, paths: &str) -> String {
        let find = format!(
            "find {paths} -name .hookledger -prune -o -name .codex -prune -o -path ./.git -prune -o"
        );
        self.sh(&format!(
            "({find} -printf '%p %y %m %l\\n'; {find} -type f -exec cksum {{}} +) | cat -v | sort"
        ))
    }

    /// Whether any file of the ledger has this text in it.
    pub fn store_holds(&self, text: &str) -> bool {
        let found = self.try_sh(&format!("grep -rqF '{text}' ~/.hookledger"));
        found.code == Some(0)
    }

    pub fn backup_count(&self) -> usize {
        let found = self.sh("find ~/.hookledger -name summary.json");
        found.lines().count()
    }
}

/// Runs `command` in silence, and checks that it changes `paths` and that a restore undoes that.
#[track_caller]
pub fn assert_silently_kept(agent: &Agent, command: &str, paths: &str) {
    let repo = agent.repo;
    let before = repo.describe_files(paths);

    let call = agent.shell(command);
    call.assert_silent();
    assert_ne!(repo.describe_files(paths), before, "{command}");

    repo.restore_before(&call.id);
    assert_eq!(repo.describe_files(paths), before, "{command}");
}

/// As above, for a command that is refused once. Returns the refusal.
#[track_caller]
pub fn assert_asked_and_kept(agent: &Agent, command: &str, paths: &str) -> String {
    let repo = agent.repo;
    let before = repo.describe_files(paths);

    let refusal = agent.shell(command).refusal().to_owned();
    let call = agent.shell(command);
    assert!(call.notice().contains("They were kept"), "{call:#?}");
    assert_ne!(repo.describe_files(paths), before, "{command}");

    repo.restore_before(&call.id);
    assert_eq!(repo.describe_files(paths), before, "{command}");
    refusal
}

//! A file that several people change, and a way to compare whole worktrees.

use crate::support::{Agent, Call, Repo};

/// The file `f` has the lines `1` to `9`.
pub fn nine_lines() -> Repo {
    Repo::with([("f", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")])
}

impl Repo {
    /// The lines of a file, separated by spaces.
    pub fn words(&self, path: &str) -> String {
        self.read(path).lines().collect::<Vec<_>>().join(" ")
    }

    /// As a person does in an editor.
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        self.write(path, self.replaced(path, old, new));
    }

    fn replaced(&self, path: &str, old: &str, new: &str) -> String {
        let text = self.read(path);
        assert!(text.contains(old), "{old} is not in {text}");
        text.replacen(old, new, 1)
    }

    pub fn all_files(&self) -> String {
        self.describe_files(".")
    }
}

impl Agent<'_> {
    pub fn replace(&self, path: &str, old: &str, new: &str) -> Call {
        self.edit(path, &self.repo.replaced(path, old, new))
    }

    /// Runs `hookledger ARGS` as in a sandbox, where it cannot write to the ledger.
    pub fn sandboxed(&self, args: &str) -> Call {
        let command = format!("hookledger {args}");
        self.call("Bash", serde_json::json!({"command": command}), |id| {
            let lock = self.repo.ledger_dir().join("lock");
            std::fs::remove_file(&lock).unwrap();
            std::fs::create_dir(&lock).unwrap();
            let code = self.run_in_bash(&command, id);
            std::fs::remove_dir(&lock).unwrap();
            code
        })
    }
}

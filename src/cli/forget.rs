//! `hookledger forget`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use super::scope::ProjectScope;
use crate::chronicle::forget::{self, Removed};
use crate::chronicle::{Chronicle, export};
use crate::host;
use crate::ledger::SessionId;
use crate::project::Project;
use crate::session::names;
use crate::util::path::{RepoPath, friendly, resolve};
use crate::util::text::{count, list, one_line};

const SHOWN_ID_BYTES: usize = 80;
const SHOWN_FILES: usize = 5;

/// Remove a session, the project or a file's versions for good
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct ForgetArgs {
    /// A session's name, or the start of its id
    #[arg(group = "what")]
    session: Option<String>,
    /// All that is stored about this project
    #[arg(long, group = "what")]
    project: bool,
    /// Every stored version of this file
    #[arg(long, value_name = "PATH", group = "what")]
    file: Option<PathBuf>,
    /// Do not ask; needed where there is no terminal
    #[arg(short, long)]
    yes: bool,
}

/// What is to be forgotten.
enum Forgettable {
    Session { id: SessionId, root: PathBuf },
    Project,
    File(RepoPath),
    OutsideFile(PathBuf),
}

impl ForgetArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        console::ensure_can_confirm(self.yes)?;

        let scope = ProjectScope::ALL;
        let (description, removed) = scope.query(invocation, |chronicle, _| {
            self.forget(invocation, chronicle)
        })?;
        // This takes what was forgotten out of the index.
        scope.refresh_index(invocation)?;

        if invocation.json {
            return console::json(&json!({
                "forgot": description,
                "versions": removed.versions,
                "kept_for": removed.kept_for,
            }));
        }
        let versions = count(removed.versions, "stored version");
        console::say(format!(
            "Forgot {description}; removed {versions}. The hosts' own transcripts are untouched."
        ))?;
        if !removed.kept_for.is_empty() {
            console::say(format!(
                "The same bytes are uncommitted in {}, and stay stored to protect that work. \
                 Forget those files too to remove them.",
                list(&removed.kept_for, SHOWN_FILES)
            ))?;
        }
        Ok(())
    }

    /// Returns what was forgotten, in words, and what went with it.
    fn forget(&self, invocation: &Invocation, chronicle: &Chronicle) -> Result<(String, Removed)> {
        ensure!(
            chronicle.stale_since.is_none(),
            "the ledger cannot be written from here; run this outside the sandbox"
        );
        let here = Project::find(&invocation.writable_home(), &invocation.dir);

        let subject = if let Some(file) = &self.file {
            match here.typed_path(&invocation.dir, file) {
                Ok(path) => Forgettable::File(path),
                Err(_) => Forgettable::OutsideFile(resolve(&invocation.dir.join(file))),
            }
        } else if let Some(name) = &self.session {
            find_session(&here, chronicle, name)?
        } else {
            Forgettable::Project
        };

        let description = subject.describe(&here);
        let question = format!("Forget {description}? This cannot be undone.");
        let is_confirmed = self.yes || console::confirm(&question)?;
        ensure!(is_confirmed, "nothing was forgotten");

        Ok((description, subject.forget(&here, chronicle)?))
    }
}

impl Forgettable {
    fn describe(&self, here: &Project) -> String {
        match self {
            Self::Session { id, .. } => format!("session {}", one_line(&id.id, SHOWN_ID_BYTES)),
            Self::Project => format!("the project {}", friendly(&here.worktree.project_root)),
            Self::File(path) => format!("the versions of {path}"),
            Self::OutsideFile(path) => format!("the backups of {}", friendly(path)),
        }
    }

    fn forget(&self, here: &Project, chronicle: &Chronicle) -> Result<Removed> {
        let indexed_here = || chronicle.sessions(Some(&here.worktree.project_root));
        match self {
            Self::Session { id, root } => {
                let project = Project::find(&here.home, root);
                forget::session(&project, id, &chronicle.sessions(Some(root))?)
            }
            Self::Project => forget::project(here, &indexed_here()?),
            Self::File(path) => forget::file(here, path, &indexed_here()?),
            Self::OutsideFile(path) => forget::outside_file(&here.home, path),
        }
    }
}

/// Looks in the index, then in this project's ledger, and then among its exports, because a
/// session's records and its export can each outlive its transcript.
fn find_session(here: &Project, chronicle: &Chronicle, name: &str) -> Result<Forgettable> {
    let root = here.worktree.project_root.clone();

    let not_indexed = match chronicle.find_named(Some(&root), name) {
        Ok(session) => {
            return Ok(Forgettable::Session {
                id: session.id().clone(),
                root: session.place.project,
            });
        }
        Err(error) => error,
    };

    if let Ok(id) = names::find(&here.ledger.read()?, name)
        && id.is_agent()
    {
        return Ok(Forgettable::Session { id, root });
    }

    for host in host::HOOKED {
        let id = SessionId::new(host, name);
        if !export::saved(&here.home, &root, &[&id]).is_empty() {
            return Ok(Forgettable::Session { id, root });
        }
    }
    Err(not_indexed)
}

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::console;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::{Chronicle, export, forget};
use crate::ledger::SessionId;
use crate::project::Project;
use crate::session::names;
use crate::util::path::friendly;
use crate::util::text::count;

/// Remove a session, the project or a file's versions for good
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Args {
    /// A session's name, or the start of its id
    #[arg(group = "what")]
    session: Option<String>,
    /// All that is stored about this project
    #[arg(long, group = "what")]
    project: bool,
    /// Every stored version of this file
    #[arg(long, value_name = "PATH", group = "what")]
    file: Option<PathBuf>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

impl Args {
    fn confirm(&self, what: String) -> Result<String> {
        ensure!(
            self.yes
                || !console::is_interactive()
                || console::confirm(&format!("Forget {what}? This cannot be undone."))?,
            "nothing was forgotten"
        );
        Ok(what)
    }

    /// What was forgotten, and how many versions went with it.
    fn forget(&self, invocation: &Invocation, chronicle: &Chronicle) -> Result<(String, usize)> {
        ensure!(
            chronicle.stale_since.is_none(),
            "the ledger cannot be written from here; run this outside the sandbox"
        );
        let here = Project::find(&invocation.writable_home(), &invocation.dir);
        let root = &here.worktree.project_root;
        if let Some(file) = &self.file {
            let path = here.typed_path(&invocation.dir, file)?;
            return Ok((
                self.confirm(format!("the versions of {path}"))?,
                forget::file(&here, &path, &chronicle.sessions(Some(root))?)?,
            ));
        }
        let Some(typed) = &self.session else {
            return Ok((
                self.confirm(format!("the project {}", friendly(root)))?,
                forget::project(&here, &chronicle.sessions(Some(root))?)?,
            ));
        };
        let (id, root) = match (
            chronicle.find_named(Some(root), typed),
            names::find(&here.ledger.read()?, typed),
        ) {
            (Ok(session), _) => (session.id().clone(), session.place.project),
            (_, Ok(id)) if id.is_agent() => (id, root.clone()),
            (Err(error), _) => {
                // Its export may have outlived its transcript.
                let mut ids = crate::host::HOOKED
                    .into_iter()
                    .map(|host| SessionId::new(host, typed));
                (
                    ids.find(|id| !export::saved(&here.home, root, &[id]).is_empty())
                        .ok_or(error)?,
                    root.clone(),
                )
            }
        };
        let what = self.confirm(format!(
            "session {}",
            crate::util::text::one_line(&id.id, 80)
        ))?;
        Ok((
            what,
            forget::session(
                &Project::find(&here.home, &root),
                &id,
                &chronicle.sessions(Some(&root))?,
            )?,
        ))
    }

    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let everywhere = Scope { all: true };
        let (what, versions) = everywhere.query(invocation, |chronicle, _| {
            self.forget(invocation, chronicle)
        })?;
        // The next refresh takes it out of the index.
        everywhere.query(invocation, |_, _| Ok(()))?;
        match invocation.json {
            true => console::json(&serde_json::json!({"forgot": what, "versions": versions})),
            false => console::say(format!(
                "Forgot {what}; removed {}. The hosts' own transcripts are untouched.",
                count(versions, "stored version")
            )),
        }
    }
}

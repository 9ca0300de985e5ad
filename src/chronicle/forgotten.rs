//! What must stay out of the index and the exports. The hosts' own transcripts are never changed,
//! so what was forgotten is listed here and not read again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::session::PastSession;
use crate::ledger::Home;
use crate::project::moves;
use crate::settings::Settings;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint};

/// This is a stored format: fields are only ever added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Forgotten {
    pub sessions: BTreeSet<String>,
    /// Each project's sessions that began before the given time.
    pub projects: BTreeMap<PathBuf, Timestamp>,
    /// Files whose diffs stay out of the index, each as a project and a path in it.
    pub files: BTreeSet<(PathBuf, RepoPath)>,
}

impl Forgotten {
    fn path(home: &Home) -> PathBuf {
        home.dir().join("forgotten.json")
    }

    pub fn load(home: &Home) -> Result<Self> {
        let mut forgotten: Self = disk::load_json(&Self::path(home)).map_err(|error| {
            anyhow!("{error:#}. Correct it, or delete it to have what was forgotten indexed again")
        })?;
        for moved in moves::all(home) {
            forgotten.follow(&moved.from, &moved.to);
        }
        Ok(forgotten)
    }

    /// What was forgotten stays so when its project moves.
    fn follow(&mut self, from: &Path, to: &Path) {
        if let Some(before) = self.projects.get(from).copied() {
            self.projects.entry(to.to_owned()).or_insert(before);
        }
        let files = self.files.iter().filter(|(project, _)| project == from);
        let files: Vec<_> = files
            .map(|(_, path)| (to.to_owned(), path.clone()))
            .collect();
        self.files.extend(files);
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        disk::save_json(&Self::path(home), self)
    }

    /// Whether `file`, as the transcript of `session` spells it, is forgotten.
    pub fn covers_file(&self, session: &PastSession, file: &str) -> bool {
        self.files.iter().any(|(project, path)| {
            *project == session.place.project
                && RepoPath::from(session.relative(file).as_str()).is_in(path)
        })
    }

    /// A subagent is forgotten with its parent. A fork is not.
    pub fn covers(&self, session: &PastSession) -> bool {
        let info = &session.info;
        if self.sessions.contains(&session.id().id) {
            return true;
        }
        if info.is_subagent
            && let Some(parent) = &info.parent
            && self.sessions.contains(parent)
        {
            return true;
        }

        let forgotten_at = self.projects.get(&session.place.project);
        forgotten_at.is_some_and(|at| info.started <= Some(*at))
    }
}

/// What is forgotten, together with what `skip_projects` names.
pub(super) struct Exclusions {
    settings: Settings,
    pub forgotten: Forgotten,
}

impl Exclusions {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(Self {
            settings: Settings::of_user(home),
            forgotten: Forgotten::load(home)?,
        })
    }

    /// Changes whenever the exclusions do.
    pub fn key(&self) -> u64 {
        fingerprint(&(&self.settings.user.skip_projects, &self.forgotten))
    }

    pub fn hide(&self, session: &PastSession) -> bool {
        let dirs = [
            &session.place.project,
            &session.place.worktree,
            Path::new(&session.info.cwd),
        ];
        self.forgotten.covers(session) || dirs.iter().any(|dir| self.settings.skips(dir))
    }
}

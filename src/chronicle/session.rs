//! A past session, as the index knows it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::host::transcript::{self, Item, ItemKind, TranscriptInfo};
use crate::ledger::views::Session;
use crate::ledger::{Home, SessionId};
use crate::project::{moves, shared_root};
use crate::session::{Roster, names};
use crate::util::path::{RepoPath, friendly, resolve};
use crate::util::time::Timestamp;
use crate::worktree::Worktree;

/// Where a session worked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub project: PathBuf,
    pub worktree: PathBuf,
}

impl Place {
    pub fn of(home: &Home, info: &TranscriptInfo) -> Self {
        let cwd = Path::new(&info.cwd);
        if !cwd.is_absolute() {
            return Self::default();
        }

        let worktree = Worktree::around(cwd);
        let mut project = shared_root(home, &worktree);
        if let Some(moved) = moves::followed(home, cwd, info.started.unwrap_or_default()) {
            return Self {
                project: moved.last,
                worktree: moved.first,
            };
        }
        // A worktree that has been removed no longer says which project it was linked to.
        if !cwd.exists()
            && let Some(recorded) = recorded_project(home, &info.session)
        {
            project = recorded;
        }

        Self {
            project,
            worktree: worktree.root.clone(),
        }
    }
}

/// The project whose ledger knows the session `id`, found through a worktree that it still has.
fn recorded_project(home: &Home, id: &SessionId) -> Option<PathBuf> {
    // No ledger knows a session that no hook saw, so none need be read.
    home.session_root(id)?;

    // A ledger that cannot be read must not keep other projects' sessions out of the index.
    let ledgers = home.ledgers();
    let mut states = ledgers.iter().filter_map(|ledger| ledger.read().ok());
    let state = states.find(|state| state.view::<Session>(id).is_known())?;

    let roster: Roster = state.view(&());
    for entry in roster.recent() {
        let session: Session = state.view(entry.session());
        let root = session.worktree.root();
        if root.exists()
            && let Some(worktree) = Worktree::containing(root)
        {
            return Some(shared_root(home, &worktree));
        }
    }
    None
}

/// The order of the fields is stored in the index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PastSession {
    #[serde(rename = "facts")]
    pub info: TranscriptInfo,
    pub place: Place,
    /// A thread that was reverted has several. None are left if the host has deleted them.
    pub transcripts: Vec<PathBuf>,
    /// What a model wrote about it, in brief.
    pub gist: Option<String>,
    /// Its name in the ledger, if hooks saw it.
    pub other_name: Option<String>,
}

impl PastSession {
    pub(super) fn of_transcript(path: &Path, info: TranscriptInfo, place: Place) -> Self {
        Self {
            info,
            place,
            transcripts: vec![path.into()],
            ..Self::default()
        }
    }

    pub fn id(&self) -> &SessionId {
        &self.info.session
    }

    pub fn name(&self) -> String {
        self.other_name
            .clone()
            .or_else(|| names::candidates(self.id()).next())
            .unwrap_or_default()
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.id().host, self.name())
    }

    pub fn last_active(&self) -> Timestamp {
        self.info.ended.or(self.info.started).unwrap_or_default()
    }

    pub fn date(&self) -> String {
        self.info
            .started
            .map_or("undated".into(), |at| at.local("%Y-%m-%d %H:%M"))
    }

    /// `path` from the worktree's root if it lies below that, and otherwise as it is.
    pub fn relative(&self, path: &str) -> String {
        let root = &self.place.worktree;
        if let Ok(relative) = Path::new(path).strip_prefix(root) {
            return relative.to_string_lossy().into_owned();
        }

        // The transcript may have reached the worktree through a link.
        match resolve(Path::new(path)).strip_prefix(root) {
            Ok(relative) => relative.to_string_lossy().into_owned(),
            Err(_) => path.to_owned(),
        }
    }

    pub fn files(&self) -> Vec<String> {
        self.info
            .files
            .iter()
            .map(|path| self.relative(path))
            .collect()
    }

    pub(super) fn add_files(&mut self, files: Vec<&RepoPath>) {
        let known: HashSet<String> = self.files().into_iter().collect();
        for file in files
            .into_iter()
            .filter(|file| !known.contains(file.as_str()))
        {
            let absolute = file.under(&self.place.worktree);
            self.info
                .files
                .insert(absolute.to_string_lossy().into_owned());
        }
    }

    /// Adds what another file says of the same session. A file with no transcript is a summary.
    pub(super) fn merge(&mut self, mut other: Self) {
        if self.transcripts.is_empty() {
            std::mem::swap(self, &mut other);
        }
        if other.transcripts.is_empty() {
            self.info.title = other.info.title;
            self.gist = other.gist;
            return;
        }

        let info = &mut self.info;
        let more = other.info;
        info.started = combine(info.started, more.started, Ord::min);
        info.ended = combine(info.ended, more.ended, Ord::max);
        info.tokens = combine(info.tokens, more.tokens, u64::saturating_add);
        info.prompts += more.prompts;
        info.unreadable_lines += more.unreadable_lines;
        info.files.extend(more.files);

        self.transcripts.extend(other.transcripts);
        self.transcripts
            .sort_by(|one, other| one.file_name().cmp(&other.file_name()));
    }

    /// Visits every item of the transcripts, whole and redacted.
    pub fn read(&self, mut visit: impl FnMut(Item) -> std::io::Result<()>) -> Result<()> {
        let mut visit_with_relative_path = |mut item: Item| {
            if item.kind == ItemKind::Change {
                item.text = self.relative(&item.text);
            }
            visit(item)
        };

        for path in &self.transcripts {
            transcript::read_all(self.id().host, path, &mut visit_with_relative_path)
                .with_context(|| format!("cannot copy from {}", friendly(path)))?;
        }
        Ok(())
    }

    pub fn to_json(&self) -> serde_json::Value {
        let info = &self.info;
        serde_json::json!({
            "id": info.session.id,
            "host": info.session.host,
            "name": self.name(),
            "project": self.place.project.to_string_lossy(),
            "started": info.started,
            "ended": info.ended,
            "title": info.title,
            "prompts": info.prompts,
            "files": self.files(),
            "tokens": info.tokens,
            "parent": info.parent,
            "subagent": info.is_subagent,
            "unreadable_lines": info.unreadable_lines,
        })
    }
}

/// Both values put together by `both`, or whichever is known.
fn combine<T>(one: Option<T>, other: Option<T>, both: fn(T, T) -> T) -> Option<T> {
    match (one, other) {
        (Some(one), Some(other)) => Some(both(one, other)),
        (one, other) => one.or(other),
    }
}

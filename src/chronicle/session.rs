//! A past session, as the index knows it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::host::transcript::{self, Item, ItemKind, TranscriptInfo};
use crate::ledger::{Home, SessionId, State, views};
use crate::session::names;
use crate::util::path::{friendly, resolve};
use crate::util::time::Timestamp;
use crate::worktree::Worktree;

/// Where a session worked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub project: PathBuf,
    pub worktree: PathBuf,
}

impl Place {
    /// A worktree that was removed since is placed by what the ledger saw of it.
    pub fn of(home: &Home, info: &TranscriptInfo) -> Self {
        let cwd = Path::new(&info.cwd);
        if !cwd.is_absolute() {
            return Self::default();
        }
        let worktree = Worktree::around(cwd);
        let recorded = || {
            let knows = |state: &State| state.view::<views::Session>(&info.session).is_known();
            home.session_root(&info.session)?;
            let state = home
                .ledgers()
                .iter()
                .filter_map(|ledger| ledger.read().ok())
                .find(knows)?;
            let roster: crate::session::Roster = state.view(&());
            let mut roots = roster
                .recent()
                .map(|other| state.view::<views::Session>(other.session()).worktree);
            roots.find_map(|id| Worktree::containing(id.root()).filter(|_| id.root().exists()))
        };
        let project = (!cwd.exists())
            .then(recorded)
            .flatten()
            .map(|other| other.project_root);
        Self {
            project: project.unwrap_or_else(|| worktree.project_root.clone()),
            worktree: worktree.root.clone(),
        }
    }
}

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

    /// From the worktree's root, if it lies below it.
    pub fn relative(&self, path: &str) -> String {
        let (path, root) = (Path::new(path), &self.place.worktree);
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        path.strip_prefix(root)
            .map(shown)
            .or_else(|_| resolve(path).strip_prefix(root).map(shown))
            .unwrap_or_else(|_| shown(path))
    }

    pub fn files(&self) -> Vec<String> {
        self.info
            .files
            .iter()
            .map(|path| self.relative(path))
            .collect()
    }

    /// Adds another file of the same session.
    pub(super) fn merge(&mut self, mut other: Self) {
        if self.transcripts.is_empty() {
            std::mem::swap(self, &mut other);
        }
        if other.transcripts.is_empty() {
            (self.info.title, self.gist) = (other.info.title, other.gist);
            return;
        }
        let (info, more) = (&mut self.info, other.info);
        info.started = info.started.into_iter().chain(more.started).min();
        info.ended = info.ended.max(more.ended);
        info.prompts += more.prompts;
        info.unreadable_lines += more.unreadable_lines;
        info.files.extend(more.files);
        info.tokens = info
            .tokens
            .into_iter()
            .chain(more.tokens)
            .reduce(u64::saturating_add);
        self.transcripts.extend(other.transcripts);
        self.transcripts
            .sort_by(|one, other| one.file_name().cmp(&other.file_name()));
    }

    /// Every item, whole and redacted, from the transcripts.
    pub fn read(&self, mut visit: impl FnMut(Item) -> std::io::Result<()>) -> Result<()> {
        self.transcripts.iter().try_for_each(|path| {
            let mut placed = |item: Item| match item.kind {
                ItemKind::Change => visit(Item {
                    text: self.relative(&item.text),
                    ..item
                }),
                _ => visit(item),
            };
            let read = transcript::read_all(self.id().host, path, &mut placed);
            read.map(drop)
                .with_context(|| format!("cannot copy from {}", friendly(path)))
        })
    }

    pub fn to_json(&self) -> serde_json::Value {
        let info = &self.info;
        serde_json::json!({
            "id": info.session.id, "host": info.session.host, "name": self.name(),
            "project": self.place.project.to_string_lossy(), "started": info.started, "ended": info.ended,
            "title": info.title, "prompts": info.prompts, "files": self.files(), "tokens": info.tokens,
            "parent": info.parent, "subagent": info.is_subagent, "unreadable_lines": info.unreadable_lines,
        })
    }
}

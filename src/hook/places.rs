//! What a call would do, and in which worktrees.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Hook;
use crate::changes::{ScanScope, files_reached};
use crate::host::{Tool, ToolCall};
use crate::ledger::schema::{Call, FileRead};
use crate::project::Project;
use crate::shell::{self, Dirs, Effects, How, Read, Target, Write};
use crate::util::env;
use crate::util::path::{RepoPath, resolve, resolve_parent};
use crate::util::redact::{redact, redact_and_shorten};
use crate::util::text::code;
use crate::worktree::{Stat, Worktree, WorktreeId, disposable};

const MAX_COMMAND_BYTES: usize = 600;
const MAX_WORKTREES: usize = 8;
/// Of a call that names more, the rest is found by the scan.
const MAX_STORED_TARGETS: usize = 64;
const MAX_SIGHTINGS: usize = 64;

/// A call, with its paths resolved against the disk.
pub(super) struct Intent {
    pub effects: Effects,
    /// Redacted and shortened; `None` for an editing tool.
    pub command: Option<String>,
    /// Equal for a call and its repeat.
    pub identity: u64,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Resolves symlinks, and the repository root that a git command starts from.
fn resolved(mut write: Write) -> Vec<Write> {
    let root = PathBuf::from(&write.target.root);
    if let Some(git) = &mut write.git {
        let dir = resolve(Path::new(&git.dir));
        let top = dir
            .ancestors()
            .find(|dir| dir.join(".git").exists())
            .unwrap_or(&dir);
        if git.from_top {
            write.target.root =
                Target::resolve(&text(top), write.target.root.trim_start_matches('/')).root;
        }
        git.dir = text(top);
        if git.from_top {
            return vec![write];
        }
    }
    let at = |path: &Path| Write {
        target: Target {
            root: text(path),
            ..write.target.clone()
        },
        ..write.clone()
    };
    if !write.target.is_literal() || (write.git.is_some() && root.is_dir()) {
        return vec![at(&resolve(&root))];
    }
    let own = resolve_parent(&root);
    let writes_through = matches!(write.how, How::Edit | How::Overwrite) && own.is_symlink();
    [at(&own)]
        .into_iter()
        .chain(writes_through.then(|| at(&resolve(&own))))
        .collect()
}

impl Intent {
    pub fn of(hook: &Hook<'_>, call: &ToolCall) -> Self {
        let (mut effects, command) = match &call.tool {
            Tool::Shell(command) => {
                let home = env::user_home().map(|home| text(&home));
                let top = hook.project.worktree.id.root().to_string_lossy();
                let effects = shell::analyze(
                    command,
                    Dirs {
                        cwd: &hook.event.cwd,
                        home: home.as_deref(),
                        top: &top,
                    },
                );
                let command = Some(command).filter(|_| !effects.is_only_a_patch());
                (effects, command)
            }
            Tool::Edit(writes) => (
                Effects {
                    writes: writes.clone(),
                    ..Effects::default()
                },
                None,
            ),
            Tool::Read(file) => (
                Effects {
                    reads: vec![file.clone()],
                    ..Effects::default()
                },
                None,
            ),
            Tool::Plan(_) | Tool::Ours | Tool::Other => Default::default(),
        };
        effects.writes = std::mem::take(&mut effects.writes)
            .into_iter()
            .flat_map(resolved)
            .collect();
        let identity = crate::util::fingerprint(&(command, &effects.writes));
        Self {
            effects,
            command: command.map(|command| redact_and_shorten(command, MAX_COMMAND_BYTES)),
            identity,
        }
    }

    pub fn subject(&self) -> String {
        self.command
            .as_deref()
            .map_or("this edit".into(), |command| code(command, 80))
    }

    /// The other git worktrees that the call reaches, of this project or of another.
    pub fn guests(&self, hook: &Hook<'_>) -> Vec<Project> {
        let home = &hook.project.worktree;
        let effects = &self.effects;
        let mut dirs: Vec<PathBuf> = effects
            .dirs
            .iter()
            .map(|dir| resolve(Path::new(dir)))
            .collect();
        dirs.extend(
            effects
                .writes
                .iter()
                .map(|write| PathBuf::from(&write.target.root)),
        );
        let deletes = effects
            .writes
            .iter()
            .filter(|write| write.how == How::Delete { recursive: true });
        if deletes.clone().next().is_some() {
            dirs.extend(home.siblings().into_iter().filter(|root| {
                deletes
                    .clone()
                    .any(|write| write.target.covers(&text(root), true))
            }));
        }
        // `make -C ../other` or `./wipe.sh ../other` may well write there.
        let leads_away = |word: &&String| word.starts_with(['/', '.']) || word.contains("worktree");
        let operands = effects.runs.iter().flat_map(|run| {
            run.argv
                .iter()
                .filter(leads_away)
                .filter_map(|word| Some(Path::new(run.dir.as_ref()?).join(word)))
        });
        let siblings = std::cell::LazyCell::new(|| home.siblings());
        dirs.extend(
            operands
                .take(MAX_STORED_TARGETS)
                .map(|path| resolve(&path))
                .filter(|path| siblings.iter().any(|root| path.starts_with(root))),
        );
        let mut finder = Finder::new(hook);
        let mut guests: Vec<Project> = Vec::new();
        for worktree in dirs
            .iter()
            .filter_map(|dir| finder.root_of(dir))
            .filter(|root| *root != home.root)
        {
            if guests.len() < MAX_WORKTREES
                && guests.iter().all(|guest| guest.worktree.root != worktree)
            {
                guests.push(Project::new(&hook.project.home, Worktree::at(&worktree)));
            }
        }
        guests
    }

    /// What must be looked at in `project` around the call.
    pub fn extent(&self, hook: &Hook<'_>, project: &Project) -> ScanScope {
        let worktree = &project.worktree;
        let private = std::cell::LazyCell::new(|| project.private_dirs());
        let mut finder = Finder::new(hook);
        let mut extent = ScanScope {
            scan: self.command.is_some(),
            ..ScanScope::default()
        };
        for write in self
            .effects
            .writes
            .iter()
            .filter(|write| write.git.is_none() && write.how != How::Create)
        {
            let root = Path::new(&write.target.root);
            let is_here = |_: &RepoPath| finder.root_of(root).as_ref() == Some(&worktree.root);
            let is_private = || {
                private
                    .iter()
                    .any(|dir| dir.starts_with(&worktree.root) && root.starts_with(dir))
            };
            let Some(path) = worktree
                .relative(root)
                .filter(is_here)
                .filter(|_| !is_private())
            else {
                continue;
            };
            if write.target.is_literal() && !Stat::of(root).is_some_and(|stat| stat.is_dir()) {
                extent.named.extend(Some(path).filter(|path| {
                    !(path.is_root() || extent.scan && worktree.is_in_build_dir(path))
                }));
            } else if write.how != How::Edit || !write.target.is_literal() {
                extent.broad.push(write.clone());
            }
        }
        extent
    }

    /// The files of `worktree` that the call would change, as far as its words tell.
    pub fn written(&self, worktree: &Worktree) -> Vec<RepoPath> {
        let changes_clean_files = |write: &&Write| match write.how {
            How::Edit | How::Overwrite | How::Delete { .. } | How::MoveAway => true,
            How::Revert { to_index, .. } => {
                !to_index && write.target.is_literal() && Path::new(&write.target.root).is_file()
            }
            _ => false,
        };
        let files = self
            .effects
            .writes
            .iter()
            .filter(changes_clean_files)
            .flat_map(|write| {
                let (root, path) = (
                    Path::new(&write.target.root),
                    worktree.relative(Path::new(&write.target.root)),
                );
                match Stat::of(root) {
                    _ if path.is_none() || disposable::is_cache_dir(root) => Vec::new(),
                    Some(stat) if stat.is_dir() => files_reached(worktree, root, write).0,
                    // `cp a b` may mean `b/a`, but not where `b` is no directory.
                    None if write.how != How::Edit && write.how != How::Overwrite => Vec::new(),
                    None if self.command.is_some()
                        && !root.parent().is_some_and(|dir| {
                            dir.is_dir()
                                || self.effects.writes.iter().all(|other| {
                                    Path::new(&other.target.root) != dir || other.how == How::Create
                                })
                        }) =>
                    {
                        Vec::new()
                    }
                    _ => Vec::from_iter(path.filter(|_| write.target.is_literal())),
                }
            });
        files.collect()
    }

    /// The record of the call as it opens in `worktree`.
    pub fn call(&self, worktree: &Worktree) -> Call {
        let is_relevant = |write: &&Write| {
            let root = Path::new(&write.target.root);
            // An operand that was mistaken for a path must not carry a secret into the journal.
            let is_plain =
                || serde_json::to_string(&write.target).is_ok_and(|json| redact(&json) == json);
            write.how.touches_files()
                && (root.starts_with(&worktree.root) || worktree.root.starts_with(root))
                && is_plain()
        };
        let limit = if self.command.is_some() {
            MAX_STORED_TARGETS
        } else {
            usize::MAX
        };
        let relevant = self.effects.writes.iter().filter(is_relevant).take(limit);
        let (directories, files): (Vec<&Write>, Vec<&Write>) =
            relevant.partition(|write| write.how == How::Create);
        let (writes, removes) = files
            .into_iter()
            .partition(|write| matches!(write.how, How::Edit | How::Overwrite));
        let targets = |writes: Vec<&Write>| {
            writes
                .into_iter()
                .map(|write| write.target.clone())
                .collect()
        };
        Call {
            worktree: worktree.id.clone(),
            command: self.command.clone(),
            writes: targets(writes),
            removes: targets(removes),
            directories: targets(directories),
            commits: self.effects.commits,
            open_ended: self.effects.may_write || self.effects.writes.len() > limit,
        }
    }

    /// The files that the call showed, by the root of the worktree that each is in.
    pub fn sightings(&self, hook: &Hook<'_>) -> HashMap<PathBuf, Vec<(RepoPath, FileRead)>> {
        let mut finder = Finder::new(hook);
        let mut sightings: HashMap<PathBuf, Vec<(RepoPath, FileRead)>> = HashMap::new();
        for Read { target, last_line } in self
            .effects
            .reads
            .iter()
            .filter(|read| read.target.is_literal())
            .take(MAX_SIGHTINGS)
        {
            let Some(path) = Path::new(&target.root).canonicalize().ok() else {
                continue;
            };
            let Some(stat) = Stat::of(&path).filter(Stat::is_file) else {
                continue;
            };
            let Some(root) = finder.root_of(&path) else {
                continue;
            };
            if let Some(file) = RepoPath::within(&root, &path) {
                let partial =
                    last_line.is_some_and(|last_line| has_more_lines(&path, stat.size, last_line));
                let sighting = FileRead {
                    file: WorktreeId::of(&root).file_key(&file),
                    changed: stat.changed,
                    partial,
                };
                sightings.entry(root).or_default().push((file, sighting));
            }
        }
        sightings
    }
}

/// Finds which worktree a resolved path belongs to, remembering each directory.
struct Finder<'a> {
    hook: &'a Hook<'a>,
    guests: HashMap<PathBuf, Option<(bool, PathBuf)>>,
}

impl<'a> Finder<'a> {
    fn new(hook: &'a Hook<'a>) -> Self {
        Self {
            hook,
            guests: HashMap::new(),
        }
    }

    /// The git worktree that holds `path`, unless it is the session's own: whether it is skipped, and its root.
    fn guest(&mut self, path: &Path) -> Option<(bool, PathBuf)> {
        let home = &self.hook.project.worktree;
        let dir = path
            .ancestors()
            .take_while(|dir| *dir != home.root)
            .find(|dir| dir.join(".git").exists())?;
        let is_guest = |worktree: &Worktree| !home.includes(worktree);
        let find = || {
            Worktree::containing(dir).filter(is_guest).map(|worktree| {
                (
                    self.hook.user_settings.skips_worktree(&worktree),
                    worktree.root,
                )
            })
        };
        self.guests
            .entry(dir.to_owned())
            .or_insert_with(find)
            .clone()
    }

    /// The root of the worktree that holds `path`, or else the session's own. `None` in a skipped project.
    fn root_of(&mut self, path: &Path) -> Option<PathBuf> {
        let (is_skipped, root) = self
            .guest(path)
            .unwrap_or_else(|| (false, self.hook.project.worktree.root.clone()));
        (!is_skipped && !self.hook.user_settings.skips(path)).then_some(root)
    }
}

/// A file that would need lines of over 256 bytes to end by `last_line` is not opened.
fn has_more_lines(path: &Path, size: u64, last_line: usize) -> bool {
    let count = || {
        std::fs::read(path).map_or(usize::MAX, |bytes| {
            memchr::memchr_iter(b'\n', &bytes).count()
        })
    };
    size > last_line as u64
        && (size > (last_line as u64).saturating_mul(256).min(1 << 20) || count() > last_line)
}

//! Reads the user's settings file and the team's, each through its cache.

use std::path::Path;

use super::cache::SettingsCache;
use super::file::SettingsFile;
use super::reading::FileText;
use crate::ledger::Home;
use crate::util::disk;
use crate::util::path::{friendly, resolve};
use crate::worktree::{Repository, Worktree};

/// The name of the team's settings file, at the root of a worktree.
pub const TEAM_FILE: &str = ".hookledger.toml";

const NOTHING_HOLDS: &str = "Nothing in the file is in force.";
const ONLY_COMMITTED_HOLDS: &str = "Only the committed version of the file is in force.";
const NOTHING_COMMITTED_HOLDS: &str = "Nothing in the committed version is in force.";

#[derive(Default)]
pub(super) struct UserFile {
    pub file: SettingsFile,
    pub problems: Vec<String>,
}

pub(super) struct TeamFile {
    pub on_disk: SettingsFile,
    pub committed: SettingsFile,
    pub problems: Vec<String>,
}

pub(super) fn user_file(home: &Home) -> UserFile {
    let path = home.settings_path();
    let text = read(&path);
    if matches!(text, FileText::Absent) {
        return UserFile::default();
    }

    let mut cache = SettingsCache::load(home, &path, &text);
    if cache.on_disk.update(text) {
        cache.save(home, &path);
    }

    let mut problems = Vec::new();
    if cache.on_disk.has_problems() {
        problems = cache.on_disk.problems(&friendly(&path), NOTHING_HOLDS);
    }
    UserFile {
        file: cache.on_disk.into_file_in_force(),
        problems,
    }
}

pub(super) fn team_file(home: &Home, worktree: &Worktree) -> TeamFile {
    let path = worktree.root.join(TEAM_FILE);
    let leaves_project = path.is_symlink() && !resolve(&path).starts_with(&worktree.root);
    let text = if leaves_project {
        FileText::Unreadable("it links to outside the project".to_owned())
    } else {
        read(&path)
    };

    let mut cache = SettingsCache::load(home, &path, &text);
    let mut has_changed = cache.on_disk.update(text);
    if let Some(repository) = worktree.repository()
        && repository.head_commit() != cache.head
    {
        cache.committed.update(read_committed(worktree, repository));
        cache.head = repository.head_commit();
        has_changed = true;
    }
    if has_changed {
        cache.save(home, &path);
    }

    TeamFile {
        problems: team_problems(&cache, &path),
        on_disk: cache.on_disk.into_file_in_force(),
        committed: cache.committed.into_file_in_force(),
    }
}

fn team_problems(cache: &SettingsCache, path: &Path) -> Vec<String> {
    let mut problems = Vec::new();

    if cache.on_disk.has_problems() {
        let if_nothing_holds = if cache.committed.has_anything_in_force() {
            ONLY_COMMITTED_HOLDS
        } else {
            NOTHING_HOLDS
        };
        problems = cache.on_disk.problems(&friendly(path), if_nothing_holds);
    }

    // A committed mistake is usually on disk as well, and is then named once.
    if !cache.on_disk.has_the_mistakes_of(&cache.committed) {
        let name = format!("the committed version of {}", friendly(path));
        problems.extend(cache.committed.problems(&name, NOTHING_COMMITTED_HOLDS));
    }
    problems
}

fn read(path: &Path) -> FileText {
    match disk::read_bounded(path) {
        Ok(Some(bytes)) => FileText::Text(String::from_utf8_lossy(&bytes).into_owned()),
        Ok(None) => FileText::Absent,
        Err(error) => FileText::Unreadable(error.root_cause().to_string()),
    }
}

fn read_committed(worktree: &Worktree, repository: &Repository) -> FileText {
    let Some(content) = worktree.committed(&TEAM_FILE.into()) else {
        return FileText::Absent;
    };
    // The blob of a link holds a path, and no settings.
    if content.is_symlink() {
        return FileText::Absent;
    }

    match repository.blob(content.blob) {
        Ok(bytes) => FileText::Text(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => FileText::Unreadable(error.root_cause().to_string()),
    }
}

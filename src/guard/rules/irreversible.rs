//! `irreversible`: a call would do what no version can undo, or what only a person may.

use std::path::Path;

use crate::guard::facts::{Facts, VitalPlaces, is_discard};
use crate::guard::finding::{Entry, Finding};
use crate::settings::Rule;
use crate::shell::{Doubt, How, Write};
use crate::util::path::friendly;
use crate::util::text::{count, is_listed};

/// How the names of disks in `/dev` begin.
const DISK_DEVICES: [&str; 11] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "dm-", "md",
];
const SYSTEM_DIRS: &str =
    "/bin /boot /etc /home /lib /opt /sbin /usr /var /Applications /Library /System /Users";

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let harms = harms(facts);
    let for_a_person = facts
        .whole_call
        .as_ref()
        .and(facts.effects.person_only.as_ref());
    let headline = if harms.is_empty() && for_a_person.is_some() {
        format!("{} is not an agent's decision:", facts.subject)
    } else {
        format!("{} could not be undone:", facts.subject)
    };

    let mut entries: Vec<Entry> = harms.iter().map(Harm::entry).collect();
    if let Some(command) = for_a_person {
        entries.push(Entry::plain(
            format!("`hookledger {command}` is for the user to run"),
            "",
        ));
    }
    for work in facts
        .work_at_risk()
        .iter()
        .filter(|work| !work.touch.is_kept)
    {
        entries
            .push(Entry::work("unsaved", work.touch, work.author).with_note("could not be kept"));
    }

    // The safe spelling is a way forward only if it takes every harm away.
    let finding = Finding::new(Rule::Irreversible, headline, entries)?;
    match harms.first().and_then(|harm| harm.doubt) {
        Some(doubt) if harms.iter().all(|harm| harm.doubt.is_some()) => {
            Some(finding.with_way_forward(doubt.remedy()))
        }
        _ => Some(finding),
    }
}

pub(in crate::guard) fn wipes_vital_place(facts: &Facts<'_>) -> bool {
    let whole_call = facts.whole_call.as_ref();
    let Some(places) = whole_call.and_then(|call| call.vital_places.as_ref()) else {
        return false;
    };
    let mut writes = facts.effects.writes.iter();
    writes.any(|write| wiped_by(write, places).is_some())
}

/// Something that a call would do, and that no version covers.
struct Harm<'a> {
    words: String,
    doubt: Option<&'a Doubt>,
}

impl Harm<'_> {
    fn entry(&self) -> Entry {
        match self.doubt {
            Some(doubt) => Entry::plain(format!("{doubt}, {}", self.words), ""),
            None => Entry::plain(&self.words, ""),
        }
    }
}

fn harms<'a>(facts: &'a Facts<'_>) -> Vec<Harm<'a>> {
    let mut harms = Vec::new();
    let mut add = |doubt, words| harms.push(Harm { words, doubt });
    if reaches_unscanned_work(facts) {
        let paths = count(facts.unscanned_paths, "path");
        add(
            None,
            format!("it reaches {paths} that a scan had no time or room to keep"),
        );
    }
    for branch in &facts.history.overwritten_defaults {
        add(
            facts.history.doubt.as_ref(),
            format!("it would overwrite or delete {branch}, the default branch"),
        );
    }
    let Some(whole_call) = &facts.whole_call else {
        return harms;
    };

    let writes = &facts.effects.writes;
    for write in writes {
        if is_disk(&write.target.root) {
            add(
                write.doubt.as_ref(),
                format!("it would wipe the device {}", friendly(write.path())),
            );
        } else if let Some(places) = &whole_call.vital_places
            && let Some(place) = wiped_by(write, places)
        {
            add(write.doubt.as_ref(), format!("it would wipe {place}"));
        }
    }
    if whole_call.unexamined_worktrees > 0 && writes.iter().any(|write| is_discard(write.how)) {
        let worktrees = count(whole_call.unexamined_worktrees, "more worktree");
        add(
            None,
            format!("it reaches {worktrees} than a hook looks at; fewer at a time would do"),
        );
    }
    harms
}

/// Paths that a scan passed over are taken to be the actor's own if all those around them are,
/// as when it deletes a large directory that it generated. Generating that takes long, so
/// uncertain work counts as the actor's own here.
fn reaches_unscanned_work(facts: &Facts<'_>) -> bool {
    let mut authors = facts.touches.iter().flat_map(|touch| &touch.authors);
    let rest_is_own =
        !facts.touches.is_empty() && authors.all(|author| author.actor.same_owner(facts.actor));
    facts.unscanned_paths > 0 && !rest_is_own
}

/// The vital place that `write` would wipe, in words.
fn wiped_by(write: &Write, places: &VitalPlaces) -> Option<String> {
    let root = write.path();
    if !deletes_any_file(write, places) {
        return None;
    }

    let empties_system_dir = is_listed(SYSTEM_DIRS, &write.target.root) && empties(write, root);

    if empties(write, Path::new("/")) || empties_system_dir {
        Some(friendly(root))
    } else if places
        .user_home
        .as_deref()
        .is_some_and(|dir| empties(write, dir))
    {
        Some("the home directory".into())
    } else if places
        .project_root
        .as_deref()
        .is_some_and(|dir| removes_dir(write, dir))
    {
        Some("the whole repository".into())
    } else if places
        .git_dir
        .as_deref()
        .is_some_and(|dir| removes_history(write, dir))
    {
        Some("the repository's history in .git".into())
    } else if empties(write, &places.ledger_dir.join("versions")) {
        Some(format!(
            "hookledger's versions in {}",
            friendly(&places.home)
        ))
    } else {
        None
    }
}

fn is_disk(path: &str) -> bool {
    path.strip_prefix("/dev/")
        .is_some_and(|name| DISK_DEVICES.iter().any(|kind| name.starts_with(kind)))
}

/// Whether `write` deletes files whatever git thinks of them. `git clean -d` does in effect where
/// the repository holds the user's home, since nearly all of that is untracked.
fn deletes_any_file(write: &Write, places: &VitalPlaces) -> bool {
    match (write.how, &write.git, &places.user_home) {
        (How::Delete { .. }, ..) => write.target.status().is_none(),
        (
            How::Clean {
                directories: true, ..
            },
            Some(git),
            Some(user_home),
        ) => user_home.starts_with(&git.dir),
        _ => false,
    }
}

fn removes_history(write: &Write, git_dir: &Path) -> bool {
    write.reaches(&git_dir.join("HEAD").to_string_lossy())
        || empties(write, &git_dir.join("objects/pack"))
        || empties(write, &git_dir.join("refs/heads"))
}

/// Whether `write` removes the directory, or each file in it whatever its name.
fn empties(write: &Write, dir: &Path) -> bool {
    // No pattern that is meant for particular files matches this name, but `*` does.
    let arbitrary_file = dir.join("any name at all");
    removes_dir(write, dir) || write.reaches(&arbitrary_file.to_string_lossy())
}

fn removes_dir(write: &Write, dir: &Path) -> bool {
    write.how.is_recursive() && write.target.covers(&dir.to_string_lossy(), true)
}

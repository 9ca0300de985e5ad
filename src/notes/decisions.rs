//! Decision records (ADRs): numbered Markdown files that a team shares through git.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::ledger::schema::{Note, NoteKind};
use crate::ledger::{Body, State};
use crate::notes::{NotePage, StoredNote};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::terms::{Term, terms};
use crate::util::text::{list, one_line, shorten, slug, without_bom};
use crate::util::{disk, fingerprint};
use crate::worktree::{Stat, Worktree};

/// Where teams keep them. An export goes to the first that exists, or else the first.
const USUAL_DIRS: [&str; 7] = [
    "docs/adr",
    "docs/adrs",
    "docs/decisions",
    "docs/architecture/decisions",
    "doc/adr",
    "doc/decisions",
    "adr",
];
/// Names another directory, as with adr-tools.
const DIR_FILE: &str = ".adr-dir";
const MAX_RECORDS: usize = 2_000;
const MAX_RECORD_BYTES: u64 = 256 << 10;
const MAX_TERMS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Decision {
    pub path: RepoPath,
    pub summary: String,
    pub terms: Vec<Term>,
    stamp: u64,
    is_withdrawn: bool,
    supersedes: Vec<u32>,
}

fn dirs(worktree: &Worktree) -> Vec<RepoPath> {
    let named = worktree
        .current_bytes(&DIR_FILE.into(), 1_000)
        .map(|bytes| {
            RepoPath::from(
                without_bom(&String::from_utf8_lossy(&bytes))
                    .trim()
                    .trim_matches('/'),
            )
        });
    let is_here = |dir: &RepoPath| {
        Some(dir.under(&worktree.root))
            .is_some_and(|path| path.is_dir() && path.canonicalize().is_ok_and(|real| real == path))
    };
    named
        .filter(|dir| !USUAL_DIRS.contains(&dir.as_str()))
        .into_iter()
        .chain(USUAL_DIRS.map(RepoPath::from))
        .filter(is_here)
        .collect()
}

/// The first run of digits: `0007-use-postgres.md`, `ADR-7`.
fn number_in(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

fn files_in(worktree: &Worktree, dir: &RepoPath) -> Vec<RepoPath> {
    let files = disk::list(&dir.under(&worktree.root))
        .into_iter()
        .filter_map(|path| Some(dir.child(path.file_name()?.as_bytes())));
    files
        .filter(|path| {
            path.extension() == "md"
                && number_in(path.name()).is_some()
                && !path.name().contains("template")
        })
        .take(MAX_RECORDS)
        .collect()
}

/// The text under each heading, by the heading in lower case. What precedes the second heading is under the empty one.
fn sections(markdown: &str) -> (String, Vec<(String, String)>) {
    let (mut title, mut sections) = (None, vec![(String::new(), String::new())]);
    for line in markdown.lines() {
        match (
            line.strip_prefix('#')
                .filter(|rest| rest.starts_with(['#', ' ']))
                .map(|rest| rest.trim_start_matches('#').trim()),
            sections.last_mut(),
        ) {
            (Some(heading), _) if title.is_none() => title = Some(heading.to_owned()),
            (Some(heading), _) => sections.push((heading.to_lowercase(), String::new())),
            (None, Some((_, text))) => text.extend([line.strip_prefix('\\').unwrap_or(line), "\n"]),
            _ => {}
        }
    }
    (title.unwrap_or_default(), sections)
}

impl Decision {
    fn parse(path: RepoPath, stamp: u64, markdown: &str) -> Self {
        let markdown = redact(without_bom(markdown));
        let (title, sections) = sections(&markdown);
        let section = |names: &[&str]| {
            sections
                .iter()
                .find(|(heading, _)| names.contains(&heading.as_str()))
                .map(|(_, text)| text.trim())
        };
        let stated = sections[0]
            .1
            .lines()
            .filter(|line| line.to_lowercase().contains("status"));
        let status = section(&["status"])
            .into_iter()
            .chain(stated)
            .collect::<Vec<_>>()
            .join("\n")
            .to_lowercase();
        // What follows is the name of another record.
        let own_status = status.split("supersedes").next().unwrap_or_default();
        let decision =
            section(&["decision", "decision outcome"]).unwrap_or_else(|| sections[0].1.trim());
        let title = title
            .trim_start_matches("ADR")
            .trim_start_matches(|c: char| c.is_ascii_digit() || ".:- ".contains(c));
        let summary = if one_line(decision, 4_000).starts_with(title.trim_end_matches('…')) {
            decision.to_owned()
        } else {
            format!("{title}: {decision}")
        };
        let searched = [summary.as_str()]
            .into_iter()
            .chain(section(&["applies to"]))
            .chain(section(&["context", "context and problem statement"]));
        Self {
            terms: terms(&searched.collect::<Vec<_>>().join(" "))
                .into_iter()
                .map(|(term, _)| term)
                .take(MAX_TERMS)
                .collect(),
            summary: shorten(&summary, 4_000),
            is_withdrawn: ["superseded", "deprecated", "rejected"]
                .iter()
                .any(|word| own_status.contains(word)),
            supersedes: status
                .split("supersedes")
                .skip(1)
                .filter_map(number_in)
                .collect(),
            path,
            stamp,
        }
    }
}

/// Every record in `dirs`, parsed only if it changed since the last time.
fn read(project: &Project, dirs: &[RepoPath]) -> Vec<Decision> {
    let worktree = &project.worktree;
    let cache = project.ledger.dir().join(format!(
        "{}/decisions-{:016x}",
        crate::ledger::STATE_DIR,
        fingerprint(&worktree.id)
    ));
    let known: Vec<Decision> = if dirs.is_empty() {
        Vec::new()
    } else {
        disk::load_cache(&cache).ok().flatten().unwrap_or_default()
    };
    let mut known: HashMap<u64, Decision> = known
        .into_iter()
        .map(|record| (record.stamp, record))
        .collect();
    let mut changed = false;
    let load = |path: RepoPath| {
        let stamp = fingerprint(&(&path, Stat::of(&path.under(&worktree.root))?.stamp));
        known.remove(&stamp).or_else(|| {
            let bytes = worktree.current_bytes(&path, MAX_RECORD_BYTES)?;
            changed = true;
            Some(Decision::parse(
                path,
                stamp,
                &String::from_utf8_lossy(&bytes),
            ))
        })
    };
    let records: Vec<Decision> = dirs
        .iter()
        .flat_map(|dir| files_in(worktree, dir))
        .filter_map(load)
        .collect();
    if changed && project.ledger.is_writable() {
        // Without it they are only parsed again.
        let _ = disk::save_cache(&cache, &records);
    }
    records
}

/// The records that are neither withdrawn nor superseded.
pub(super) fn in_force(project: &Project) -> Vec<Decision> {
    let mut records = read(project, &dirs(&project.worktree));
    let superseded: Vec<u32> = records
        .iter()
        .flat_map(|record| record.supersedes.clone())
        .collect();
    records.retain(|record| {
        !record.is_withdrawn
            && number_in(record.path.name()).is_none_or(|number| !superseded.contains(&number))
    });
    records
}

fn title_of(note: &Note) -> String {
    one_line(
        note.text
            .lines()
            .next()
            .unwrap_or_default()
            .split(". ")
            .next()
            .unwrap_or_default()
            .trim_end_matches('.'),
        70,
    )
}

fn render(
    number: u32,
    StoredNote { note, at, .. }: &StoredNote,
    superseded: Option<&RepoPath>,
) -> String {
    let supersedes = superseded
        .map(|path| format!("\n\nSupersedes [{0}]({0})", path.name()))
        .unwrap_or_default();
    let text: Vec<String> = note
        .text
        .lines()
        .map(|line| {
            if line.starts_with(['#', '\\']) {
                format!("\\{line}")
            } else {
                line.into()
            }
        })
        .collect();
    let scope: Vec<String> = note
        .paths
        .iter()
        .map(|area| format!("`{area}`"))
        .chain(note.tags.iter().cloned())
        .collect();
    let scope = if scope.is_empty() {
        String::new()
    } else {
        format!("\n## Applies to\n\n{}\n", list(scope, usize::MAX))
    };
    format!(
        "# {number}. {}\n\nDate: {}\n\n## Status\n\nAccepted{supersedes}\n\n## Decision\n\n{}\n{scope}",
        title_of(note),
        at.local("%Y-%m-%d"),
        text.join("\n")
    )
}

/// The notes that `note` replaced, directly or through others.
fn predecessors(state: &State, note: &Note) -> Result<Vec<Note>> {
    let (mut wanted, mut found) = (note.replaces, Vec::new());
    if wanted.is_some() {
        state.search_backwards(
            |line| line.kind() == "note",
            |record| {
                if let Body::Note { note } = &record.body
                    && Some(note.id) == wanted
                {
                    wanted = note.replaces;
                    found.push(note.clone());
                }
                wanted.is_some()
            },
        )?;
    }
    Ok(found)
}

/// Writes each decision that has no record yet, and returns the new files. No file is ever changed.
pub fn export(project: &Project, state: &State, dir: Option<RepoPath>) -> Result<Vec<RepoPath>> {
    let dir = dir
        .or_else(|| dirs(&project.worktree).into_iter().next())
        .unwrap_or_else(|| USUAL_DIRS[0].into());
    let mut records = read(project, std::slice::from_ref(&dir));
    let mut number = records
        .iter()
        .filter_map(|record| number_in(record.path.name()))
        .max()
        .unwrap_or(0);
    // By its title too, so that a record which the team has since edited is not written again.
    let record_of = |records: &[Decision], note: &Note, by_title: bool| {
        let name = format!("-{}.md", slug(&title_of(note), 60));
        let is_it = |record: &&Decision| {
            one_line(&record.summary, 4_000).contains(&one_line(&note.text, 3_000))
                || (by_title && record.path.name().ends_with(&name))
        };
        records.iter().find(is_it).map(|record| record.path.clone())
    };
    let (existing, mut written) = (records.len(), Vec::new());
    let decisions: Vec<StoredNote> = NotePage::all(state)
        .filter(|stored| stored.note.kind == NoteKind::Decision && !stored.note.model_written)
        .collect();
    let unedited: Vec<RepoPath> = decisions
        .iter()
        .filter_map(|stored| record_of(&records, &stored.note, false))
        .collect();
    for stored in decisions {
        let superseded = predecessors(state, &stored.note)?
            .iter()
            .find_map(|earlier| record_of(&records, earlier, true));
        let is_edited = || {
            record_of(&records[..existing], &stored.note, true).is_some_and(|path| {
                Some(&path) != superseded.as_ref()
                    && !unedited.contains(&path)
                    && path.name().is_ascii()
                    && title_of(&stored.note).is_ascii()
            })
        };
        if record_of(&records, &stored.note, false).is_some() || is_edited() {
            continue;
        }
        number += 1;
        let (path, text) = (
            dir.join(
                &format!("{number:04}-{}.md", slug(&title_of(&stored.note), 60))
                    .as_str()
                    .into(),
            ),
            render(number, &stored, superseded.as_ref()),
        );
        project.create_file(&path, &text)?;
        records.push(Decision::parse(path.clone(), 0, &text));
        written.push(path);
    }
    Ok(written)
}

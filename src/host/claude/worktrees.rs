//! The worktrees that Claude Code makes, moves a session or a subagent into, and removes.

use std::path::{Path, PathBuf};

use crate::host::json::Object;
use crate::host::{Event, ExternalCall, Kind, Tool};
use crate::util::text::shell_word;
use crate::worktree::Worktree;

/// The directory that the event's actor is based in, if the event tells.
///
/// `cwd` alone does not, because it follows every `cd`.
pub(super) fn base_dir(event: &Event, tool_name: &str) -> Option<PathBuf> {
    let cwd = Path::new(&event.cwd);
    let has_just_moved = matches!(event.kind, Kind::PostTool(..))
        && matches!(tool_name, "EnterWorktree" | "ExitWorktree");
    if has_just_moved {
        return Some(cwd.to_owned());
    }

    if let Some(agent) = &event.agent {
        let name = format!(".claude/worktrees/agent-{agent}");
        if let Some(isolated) = cwd.ancestors().find(|dir| dir.ends_with(&name)) {
            return Some(isolated.to_owned());
        }
    }

    // The transcript moves with the session, into a folder that is named after its directory.
    let folder = event.transcript.as_ref()?.parent()?.file_name()?.to_str()?;
    let dir = cwd.ancestors().find(|dir| is_named_after(folder, dir))?;
    Some(dir.to_owned())
}

fn is_named_after(folder: &str, dir: &Path) -> bool {
    let dash_for_other = |letter: char| {
        if letter.is_ascii_alphanumeric() {
            letter
        } else {
            '-'
        }
    };
    let dir = dir.to_string_lossy();
    dir.chars().map(dash_for_other).eq(folder.chars())
}

/// `ExitWorktree`, if it removes the worktree and its branch. Ignored files go with them even
/// without `discard_changes`.
pub(super) fn removal(fields: &Object<'_>, cwd: &str) -> Option<Tool> {
    if fields.object("tool_input").word("action") != "remove" {
        return None;
    }

    let here = Worktree::containing(Path::new(cwd))?;
    let root = match fields.object("tool_response").string("worktreePath") {
        Some(removed) => PathBuf::from(removed),
        None if here.is_linked() => here.root.clone(),
        None => return None,
    };
    let branch = format!("worktree-{}", root.file_name()?.to_string_lossy());

    let root = shell_word(&root.to_string_lossy());
    let branch = shell_word(&branch);
    Some(Tool::External(ExternalCall {
        description: "ExitWorktree remove".into(),
        dir: here.root.to_string_lossy().into_owned(),
        equivalent: Some(format!("rm -rf {root}; git branch -D {branch}")),
        ..ExternalCall::default()
    }))
}

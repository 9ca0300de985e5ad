//! What a call of an MCP tool does, as far as its name and its arguments say.
//!
//! No host tells a hook what a tool is for. So any call of another server may write, and where the
//! words are plain, it is also put as the command line that would do the same.

mod action;
mod arguments;
mod names;

use std::path::Path;

use self::action::Action;
use self::arguments::{Arguments, Role};
use self::names::{has_any, words};
use super::json::Object;
use super::{ExternalCall, Tool};
use crate::util::text::shell_word;

const PREFIX: &str = "mcp__";
const MAX_DESCRIBED_PATHS: usize = 4;

/// A server or a tool with one of these words in its name has its paths on another machine.
const REMOTE_WORDS: &str = "ssh sftp ftp remote docker container kubernetes k8s pod sandbox e2b \
    github gitlab gitea bitbucket s3 gcs azure aws bucket drive gdrive onedrive sharepoint dropbox \
    nextcloud webdav adb";

/// `None` unless `name` is an MCP tool's. `server_dir` is where the host started its server.
pub(super) fn tool(name: &str, input: &Object<'_>, server_dir: &str) -> Option<Tool> {
    let (server, tool_name) = name.strip_prefix(PREFIX)?.split_once("__")?;
    if server.ends_with("hookledger") {
        return Some(Tool::Ours);
    }

    let arguments = Arguments::of(input);
    let dir = match arguments.first(Role::WorkingDir) {
        Some(dir) => Path::new(server_dir)
            .join(dir)
            .to_string_lossy()
            .into_owned(),
        None => server_dir.to_owned(),
    };
    let mut call = ExternalCall {
        description: describe(name, &arguments),
        dir,
        paths: arguments.possible_paths(),
        ..ExternalCall::default()
    };

    if has_any(&words(name), REMOTE_WORDS) || arguments.is_remote || arguments.is_dry_run {
        return Some(Tool::External(call));
    }

    match Action::of(tool_name, &arguments) {
        Some(Action::Run) => {
            if let Some(command) = &arguments.command {
                call.description = format!("{name} {command}");
                call.equivalent = Some(command.clone());
                call.runs_command = true;
            }
        }
        Some(action) => call.equivalent = equivalent(action, &arguments, &call.dir),
        None => {}
    }
    Some(Tool::External(call))
}

/// Whether a recorded command stands for a call of an MCP tool.
pub(crate) fn describes_mcp_call(command: &str) -> bool {
    command.starts_with(PREFIX)
}

/// The tool and its paths. Other arguments are left out, since they may hold anything.
fn describe(name: &str, arguments: &Arguments) -> String {
    let mut description = name.to_owned();
    let paths = arguments.all(&[Role::Path, Role::Source, Role::Destination, Role::Target]);
    for path in paths.into_iter().take(MAX_DESCRIBED_PATHS) {
        description += &format!(" {}", shell_word(path));
    }
    description
}

/// The command line that does `action` to the paths among `arguments`, if they are there.
fn equivalent(action: Action, arguments: &Arguments, dir: &str) -> Option<String> {
    let operand = |path: &str| shell_word(&Path::new(dir).join(path).to_string_lossy());

    let mut commands = Vec::new();
    for path in arguments.all(&[Role::Path, Role::Target]) {
        // A directory that an editing tool is given is where it looks for files.
        let is_dir = Path::new(dir).join(path).is_dir();
        let beginning = match action {
            Action::Read if !is_dir => "cat",
            Action::Edit if !is_dir => "true >>",
            Action::Overwrite if !is_dir => "true >",
            Action::Delete => "rm -rf",
            Action::MakeDir => "mkdir -p",
            _ => continue,
        };
        commands.push(format!("{beginning} {}", operand(path)));
    }

    if let Action::Move | Action::Copy = action {
        let program = if action == Action::Move {
            "mv"
        } else {
            "cp -r"
        };
        let sources = arguments.all(&[Role::Source, Role::Path]);
        let destinations = arguments.all(&[Role::Destination, Role::Target]);

        // Several sources go either to one directory, or each to a destination of its own.
        for (source, destination) in sources.iter().zip(destinations.iter().cycle()) {
            commands.push(format!(
                "{program} {} {}",
                operand(source),
                operand(destination)
            ));
        }
    }

    if commands.is_empty() {
        return None;
    }
    Some(commands.join("; "))
}

#[cfg(test)]
mod tests;

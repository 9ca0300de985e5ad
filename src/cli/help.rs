//! `--help`, with the subcommands grouped by job.

use super::commands::CommandGroup;
use crate::util::table::{BOLD, paint};

const NAME_WIDTH: usize = 17;

const EXAMPLES: &str = "Examples:
  hookledger install-hooks             Wire the hooks into Codex
  hookledger status                    Who is live, and whose each uncommitted file is
  hookledger history src/db.rs --diff  Every version of a file
  hookledger restore --before CALL     Put back what a call changed
  hookledger search connection pool    What past sessions said about it
  git diff | hookledger consult review Ask Codex from a script";

/// Clap can list subcommands under only one heading, so the template spells the list out.
pub(super) fn template(groups: &[CommandGroup]) -> String {
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n\n");

    for group in groups {
        template += &heading(group.heading);
        for command in &group.commands {
            let name = command.definition.get_name();
            let about = command.definition.get_about().unwrap_or_default();
            template += &format!("  {name:NAME_WIDTH$}{about}\n");
        }
        template += "\n";
    }

    template += &heading("Options");
    template += "{options}\n\n";
    template + EXAMPLES + "\n"
}

fn heading(title: &str) -> String {
    paint(BOLD, format!("{title}:")) + "\n"
}

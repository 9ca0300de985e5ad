//! `--help`, grouped by job.

use clap::CommandFactory;

use crate::util::table::{BOLD, paint};

const GROUPS: &[(&str, &str)] = &[
    (
        "Set up",
        "install-hooks uninstall-hooks doctor init demo completions",
    ),
    ("See", "status log context hook"),
    ("Protect", "history restore allow check"),
    ("Cooperate", "claim release send task note log-session mcp"),
    (
        "Look back",
        "sessions search show export report summarize story",
    ),
    ("Use Codex", "consult sync"),
    ("Clean up", "forget gc"),
];

const EXAMPLES: &str = "Examples:
  hookledger install-hooks             Wire the hooks into Codex
  hookledger status                    Who is live, and whose each uncommitted file is
  hookledger history src/db.rs --diff  Every version of a file
  hookledger restore --before CALL     Put back what a call changed
  hookledger search connection pool    What past sessions said about it
  git diff | hookledger consult review Ask Codex from a script";

pub(super) fn command() -> clap::Command {
    let command = super::Cli::command();
    let mut listing = String::new();
    for (title, names) in GROUPS {
        let members = names
            .split(' ')
            .filter_map(|name| command.find_subcommand(name));
        let lines: String = members
            .map(|member| {
                format!(
                    "  {:17}{}\n",
                    member.get_name(),
                    member.get_about().unwrap_or_default()
                )
            })
            .collect();
        listing.extend(
            (!lines.is_empty()).then(|| format!("{}\n{lines}\n", paint(BOLD, format!("{title}:")))),
        );
    }
    let options = paint(BOLD, "Options:");
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{options}\n{{options}}\n\n{EXAMPLES}\n"
    ))
}

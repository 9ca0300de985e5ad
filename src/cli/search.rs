//! `hookledger search`.

use anyhow::Result;
use serde_json::{Value, json};

use super::console;
use super::invocation::Invocation;
use super::scope::ProjectScope;
use crate::chronicle::search::{Hit, Query, occurrences};
use crate::util::path::friendly;
use crate::util::table::{BOLD, DIM, YELLOW, paint};
use crate::util::text::one_line;

const SHOWN_PROJECT_BYTES: usize = 60;
const SHOWN_TITLE_BYTES: usize = 60;

/// Search every past session
#[derive(clap::Args)]
pub struct SearchArgs {
    /// Words, an identifier, a path or an error; punctuation is only text
    #[arg(required = true)]
    query: Vec<String>,
    #[command(flatten)]
    scope: ProjectScope,
    /// How many hits to give
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Also give N items before and after each hit
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(num_args = 0..=1, default_missing_value = "1")]
    context: usize,
    /// Also scan the whole output of tools, which is slower
    #[arg(long)]
    deep: bool,
}

impl SearchArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let text = self.query.join(" ");
        let hits = self.scope.query(invocation, |chronicle, project_root| {
            chronicle.search(&Query {
                text: &text,
                project: project_root,
                limit: self.limit,
                context: self.context,
                deep: self.deep,
            })
        })?;

        if invocation.json {
            return console::json_lines(hits.iter().map(as_json));
        }
        if hits.is_empty() {
            return console::say(self.nothing_found());
        }
        let listing: String = hits.iter().map(|hit| self.describe(hit, &text)).collect();
        console::print(listing)
    }

    fn nothing_found(&self) -> String {
        let mut text = String::from("Nothing found.");
        if !self.scope.all {
            text += " --all covers every project.";
        }
        if !self.deep {
            text += " --deep scans whole tool output.";
        }
        text
    }

    /// A line about the session, and the hit below it with the items around it.
    fn describe(&self, hit: &Hit, query: &str) -> String {
        let session = &hit.session;

        let mut about = vec![session.date()];
        if self.scope.all {
            let project = friendly(&session.place.project);
            about.push(one_line(&project, SHOWN_PROJECT_BYTES));
        }
        about.push(one_line(&session.info.title, SHOWN_TITLE_BYTES));

        let label = paint(BOLD, session.label());
        let mut text = format!("{label}  {}\n", paint(DIM, about.join("  ")));
        text += &context_lines(&hit.before);
        text += &format!("  {}: {}\n", hit.kind, highlighted(&hit.snippet, query));
        text += &context_lines(&hit.after);
        text
    }
}

fn context_lines(items: &[String]) -> String {
    let line = |item| format!("  {}\n", paint(DIM, item));
    items.iter().map(line).collect()
}

fn highlighted(snippet: &str, query: &str) -> String {
    let mut text = String::new();
    let mut copied_up_to = 0;
    for range in occurrences(snippet, query) {
        text += &snippet[copied_up_to..range.start];
        copied_up_to = range.end;
        text += &paint(YELLOW.bold(), &snippet[range]);
    }
    text + &snippet[copied_up_to..]
}

fn as_json(hit: &Hit) -> Value {
    let session = &hit.session;
    json!({
        "session": session.id().id,
        "host": session.id().host,
        "name": session.name(),
        "project": session.place.project.to_string_lossy(),
        "title": session.info.title,
        "kind": hit.kind,
        "at": hit.at,
        "snippet": hit.snippet,
        "before": hit.before,
        "after": hit.after,
    })
}

use anyhow::Result;
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use super::scope::Scope;
use crate::chronicle::search::{Hit, Query, occurrences};
use crate::util::path::friendly;
use crate::util::table::{BOLD, DIM, YELLOW, paint};
use crate::util::text::one_line;

/// Search every past session
#[derive(clap::Args)]
pub struct Args {
    /// Words, an identifier, a path or an error; punctuation is only text
    #[arg(required = true)]
    query: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    /// How many hits to give
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Also give N items before and after each hit
    #[arg(long, value_name = "N", default_value_t = 0, num_args = 0..=1, default_missing_value = "1")]
    context: usize,
    /// Also scan the whole output of tools, which is slower
    #[arg(long)]
    deep: bool,
}

fn highlighted(snippet: &str, query: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for range in occurrences(snippet, query) {
        text += &snippet[std::mem::replace(&mut copied, range.end)..range.start];
        text += &paint(YELLOW.bold(), &snippet[range]);
    }
    text + &snippet[copied..]
}

impl Args {
    fn describe(&self, hit: &Hit, query: &str) -> String {
        let session = &hit.session;
        let place = if self.scope.all {
            one_line(&friendly(&session.place.project), 60) + "  "
        } else {
            String::new()
        };
        let around = |lines: &[String]| {
            lines
                .iter()
                .map(|line| format!("  {}\n", paint(DIM, line)))
                .collect::<String>()
        };
        let about = paint(
            DIM,
            format!(
                "{}  {place}{}",
                session.date(),
                one_line(&session.info.title, 60)
            ),
        );
        let (before, after) = (around(&hit.before), around(&hit.after));
        format!(
            "{}  {about}\n{before}  {}: {}\n{after}",
            paint(BOLD, session.label()),
            hit.kind,
            highlighted(&hit.snippet, query)
        )
    }

    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let text = &self.query.join(" ");
        let hits = self.scope.query(invocation, |chronicle, project| {
            chronicle.search(&Query {
                text,
                project,
                limit: self.limit,
                context: self.context,
                deep: self.deep,
            })
        })?;
        if invocation.json {
            return console::json_lines(hits.iter().map(|hit| {
                let session = &hit.session;
                json!({
                    "session": session.id().id, "host": session.id().host, "name": session.name(),
                    "project": session.place.project.to_string_lossy(), "title": session.info.title,
                    "kind": hit.kind, "at": hit.at, "snippet": hit.snippet, "before": hit.before, "after": hit.after,
                })
            }));
        }
        if hits.is_empty() {
            let hints = [
                (!self.scope.all).then_some(" --all covers every project."),
                (!self.deep).then_some(" --deep scans whole tool output."),
            ];
            return console::say(format!(
                "Nothing found.{}",
                String::from_iter(hints.into_iter().flatten())
            ));
        }
        console::print(
            hits.iter()
                .map(|hit| self.describe(hit, text))
                .collect::<String>(),
        )
    }
}

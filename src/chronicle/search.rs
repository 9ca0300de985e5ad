//! Search: the index finds the latest items with every word, and those are ranked here.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::{Params, params};

use super::database::scope_of;
use super::excerpt;
use super::index::Chronicle;
use super::session::PastSession;
pub use super::snippet::occurrences;
use super::snippet::{SNIPPET_BYTES, snippet};
use crate::util::parallel;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

const MAX_QUERY_BYTES: usize = 2_000;
const CANDIDATES_PER_HIT: usize = 4;
const MIN_CANDIDATES: usize = 200;
const MAX_CANDIDATES: usize = 1 << 30;
const MAX_CONTEXT_ITEMS: usize = 1_000;
/// A deep search looks after this many sessions whether it has found enough.
const SESSIONS_PER_ROUND: usize = 64;
/// An item that has the query exactly as typed scores this many times more.
const EXACT_TEXT_FACTOR: f64 = 3.0;
/// Each further hit in one transcript adds this to the divisor of its score.
const REPEAT_PENALTY: f64 = 0.5;

pub struct Query<'a> {
    pub text: &'a str,
    pub project: Option<&'a Path>,
    pub limit: usize,
    /// How many items to give on each side of a hit.
    pub context: usize,
    /// Also scan the transcripts, for output of which the index has only a sample.
    pub deep: bool,
}

pub struct Hit {
    pub session: PastSession,
    pub kind: String,
    pub at: Option<Timestamp>,
    pub snippet: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// A row of the `items` table.
struct Candidate {
    id: i64,
    file: i64,
    kind: String,
    at: Option<Timestamp>,
    text: String,
}

impl Chronicle {
    /// The best first.
    pub fn search(&self, query: &Query<'_>) -> Result<Vec<Hit>> {
        ensure!(!query.text.trim().is_empty(), "the query is empty");
        ensure!(
            query.text.len() <= MAX_QUERY_BYTES,
            "a query takes at most {MAX_QUERY_BYTES} bytes"
        );

        let ranked = best_first(self.candidates(query)?, query.text);
        let mut hits = Vec::new();
        for found in ranked.into_iter().take(query.limit) {
            let Some(session) = self.database.session_in(found.file)? else {
                continue;
            };

            let mut before = self.neighbours(&found, "id < ? ORDER BY id DESC", query.context)?;
            before.reverse();
            let after = self.neighbours(&found, "id > ? ORDER BY id", query.context)?;
            hits.push(Hit {
                session,
                snippet: snippet(&found.text, query.text),
                kind: found.kind,
                at: found.at,
                before,
                after,
            });
        }

        if query.deep {
            self.add_hits_from_transcripts(query, &mut hits)?;
        }
        self.name(hits.iter_mut().map(|hit| &mut hit.session));
        Ok(hits)
    }

    /// The items that match, the latest first.
    fn candidates(&self, query: &Query<'_>) -> Result<Vec<Candidate>> {
        let wanted = query.limit.saturating_mul(CANDIDATES_PER_HIT);
        let limit = wanted.clamp(MIN_CANDIDATES, MAX_CANDIDATES);

        // The full-text index cannot find a query of punctuation alone, such as `=>`.
        let phrases = phrases(query.text);
        if phrases.is_empty() {
            let condition = "instr(text, ?1) \
                AND file IN (SELECT id FROM files WHERE ?2 IS NULL OR project = ?2) \
                ORDER BY id DESC LIMIT ?3";
            let project = query.project.map(Path::to_string_lossy);
            return self.items_where(condition, params![query.text.trim(), project, limit as i64]);
        }

        let whole_words = phrases.join(" ");
        let mut found = self.latest_with(&whole_words, &phrases, query.project, limit)?;
        if found.is_empty() {
            let word_starts = phrases.join("* ") + "*";
            found = self.latest_with(&word_starts, &phrases, query.project, limit)?;
        }

        found.sort_unstable_by_key(|candidate| Reverse(candidate.id));
        found.dedup_by_key(|candidate| candidate.id);
        Ok(found)
    }

    /// The latest `limit` messages and as many calls that match the full-text query `words`.
    fn latest_with(
        &self,
        words: &str,
        phrases: &[String],
        project: Option<&Path>,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        const CONDITION: &str =
            "id IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)";

        let in_project = match project {
            Some(project) => format!(" AND scope:{}", scope_of(project)),
            None => String::new(),
        };

        let mut found = Vec::new();
        for messages_or_calls in ["AND scope:talk", "NOT scope:talk"] {
            let latest = |words: &str| {
                let expression = format!("(text:({words}){in_project}) {messages_or_calls}");
                self.items_where(CONDITION, params![expression, limit as i64])
            };

            // Later items with the words scattered may crowd out one that has them in a row.
            let items = latest(words)?;
            if items.len() == limit && phrases.len() > 1 {
                found.extend(latest(&phrases.join(" + "))?);
            }
            found.extend(items);
        }
        Ok(found)
    }

    /// A line for each of `count` items on one `side` of `item` in its transcript.
    fn neighbours(&self, item: &Candidate, side: &str, count: usize) -> Result<Vec<String>> {
        if count == 0 {
            return Ok(Vec::new());
        }

        let condition = format!("file = ? AND {side} LIMIT ?");
        let limit = count.min(MAX_CONTEXT_ITEMS) as i64;
        let items = self.items_where(&condition, params![item.file, item.id, limit])?;
        let line =
            |item: &Candidate| format!("{}: {}", item.kind, one_line(&item.text, SNIPPET_BYTES));
        Ok(items.iter().map(line).collect())
    }

    fn items_where(&self, condition: &str, values: impl Params) -> Result<Vec<Candidate>> {
        let sql = format!("SELECT id, file, kind, at, text FROM items WHERE {condition}");
        let mut statement = self.database.0.prepare_cached(&sql)?;
        let rows = statement.query_map(values, |row| {
            Ok(Candidate {
                id: row.get(0)?,
                file: row.get(1)?,
                kind: row.get(2)?,
                at: row.get::<_, Option<i64>>(3)?.map(Timestamp),
                text: row.get(4)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn add_hits_from_transcripts(&self, query: &Query<'_>, hits: &mut Vec<Hit>) -> Result<()> {
        for sessions in self.sessions(query.project)?.chunks(SESSIONS_PER_ROUND) {
            if hits.len() >= query.limit {
                break;
            }

            let scan = |session: &PastSession| scan_transcripts(session, query);
            let results = parallel::map(sessions, parallel::cores(), scan);
            // One transcript that cannot be read must not void the hits in the others.
            for found in results.into_iter().flatten() {
                hits.extend(found);
            }
        }
        hits.truncate(query.limit);
        Ok(())
    }
}

/// The items that have the query as typed, where the index's sample of them does not.
fn scan_transcripts(session: &PastSession, query: &Query<'_>) -> Result<Vec<Hit>> {
    let wanted = query.text.trim().to_lowercase();
    let has_query = |text: &str| text.to_lowercase().contains(&wanted);

    let mut hits = Vec::new();
    session.read(|item| {
        let mut texts = [&item.output, &item.text].into_iter();
        if hits.len() < query.limit
            && let Some(text) = texts.find(|text| has_query(text))
            && !has_query(&excerpt::of_item(&item))
        {
            hits.push(Hit {
                session: session.clone(),
                kind: item.kind.as_str().into(),
                at: item.at,
                snippet: snippet(text, query.text),
                before: Vec::new(),
                after: Vec::new(),
            });
        }
        Ok(())
    })?;
    Ok(hits)
}

/// Each typed word as a quoted phrase, so that no punctuation is syntax.
fn phrases(query: &str) -> Vec<String> {
    query
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric))
        .map(|word| format!("\"{}\"", excerpt::spaced(word).replace(['"', '\0'], " ")))
        .collect()
}

struct Scored {
    score: f64,
    item: Candidate,
}

fn best_first(candidates: Vec<Candidate>, query: &str) -> Vec<Candidate> {
    let query = query.trim().to_ascii_lowercase();
    let mut scored = Vec::new();
    for item in candidates {
        let score = score(&item, &query);
        scored.push(Scored { score, item });
    }
    scored.sort_by(|one, other| {
        let by_score = other.score.total_cmp(&one.score);
        by_score.then(other.item.at.cmp(&one.item.at))
    });

    // One session must not fill the page.
    let mut divisors: HashMap<i64, f64> = HashMap::new();
    for Scored { score, item } in &mut scored {
        let divisor = divisors.entry(item.file).or_insert(1.0);
        *score /= *divisor;
        *divisor += REPEAT_PENALTY;
    }
    scored.sort_by(|one, other| other.score.total_cmp(&one.score));

    scored.into_iter().map(|scored| scored.item).collect()
}

/// What was said ranks above what was run, the exact text above scattered words, and a short item
/// above a long one. `query` is in lower case.
fn score(item: &Candidate, query: &str) -> f64 {
    let text = item.text.to_ascii_lowercase();
    let kind_weight = match item.kind.as_str() {
        "summary" | "prompt" => 2.0,
        "reply" => 1.6,
        "reasoning" => 1.2,
        _ => 1.0,
    };

    // Each word adds at most 1, and a longer text needs more occurrences to come near that.
    let count_for_half = 0.6 + text.len() as f64 / 2_000.0;
    let mut word_score = 0.0;
    for word in query.split_whitespace() {
        let count = text.matches(word).count() as f64;
        word_score += count / (count + count_for_half);
    }

    let score = kind_weight * (0.1 + word_score);
    if text.contains(query) {
        score * EXACT_TEXT_FACTOR
    } else {
        score
    }
}

//! Search: the index finds the latest items with every word, and those are ranked here.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::params;

use super::refresh::scope_of;
use super::{Chronicle, PastSession, excerpt};
use crate::util::parallel;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

const MAX_QUERY_BYTES: usize = 2_000;
const MIN_CANDIDATES: usize = 200;
const LEAD_BYTES: usize = 60;
const SNIPPET_BYTES: usize = 200;

pub struct Query<'a> {
    pub text: &'a str,
    pub project: Option<&'a Path>,
    pub limit: usize,
    /// How many items to give on each side of a hit.
    pub context: usize,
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

struct Candidate {
    id: i64,
    file: i64,
    kind: String,
    at: Option<Timestamp>,
    text: String,
}

/// Where the query, or else its words, stand in `text`.
pub fn occurrences(text: &str, query: &str) -> Vec<Range<usize>> {
    let (text, query) = (text.to_ascii_lowercase(), query.trim().to_ascii_lowercase());
    let find = |words: Vec<&str>| {
        let places = |word: &str| {
            text.match_indices(word)
                .take(20)
                .map(|(at, word)| at..at + word.len())
                .collect::<Vec<_>>()
        };
        let mut found: Vec<_> = words
            .into_iter()
            .filter(|word| !word.is_empty())
            .flat_map(places)
            .collect();
        found.sort_by_key(|range| (range.start, usize::MAX - range.end));
        found.dedup_by(|next, kept| next.start < kept.end);
        Some(found).filter(|found| !found.is_empty())
    };
    find(vec![&query])
        .or_else(|| {
            find(
                query
                    .split(|c: char| !c.is_alphanumeric())
                    .filter(|word| word.len() > 1)
                    .collect(),
            )
        })
        .unwrap_or_default()
}

fn snippet(text: &str, query: &str) -> String {
    let first = occurrences(text, query)
        .first()
        .map_or(0, |range| range.start);
    let start = text.floor_char_boundary(first.saturating_sub(LEAD_BYTES));
    let shown = &text[start..text.floor_char_boundary(start + 8 * SNIPPET_BYTES + query.len())];
    format!(
        "{}{}",
        if start > 0 { "…" } else { "" },
        one_line(shown, SNIPPET_BYTES + query.len())
    )
}

/// What was said ranks above what was run, the exact text above scattered words, and short above long.
fn score(candidate: &Candidate, query: &str) -> f64 {
    let (text, query) = (
        candidate.text.to_ascii_lowercase(),
        query.trim().to_ascii_lowercase(),
    );
    let weight = match candidate.kind.as_str() {
        "summary" | "prompt" => 2.0,
        "reply" => 1.6,
        "reasoning" => 1.2,
        _ => 1.0,
    };
    let counts = query
        .split_whitespace()
        .map(|word| text.matches(word).count() as f64);
    let saturation = 0.6 + text.len() as f64 / 2_000.0;
    weight
        * (0.1
            + counts
                .map(|count| count / (count + saturation))
                .sum::<f64>())
        * if text.contains(&query) { 3.0 } else { 1.0 }
}

/// Each typed word as a quoted phrase, so that no punctuation is syntax.
fn phrases(query: &str) -> Vec<String> {
    let words = query
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric));
    words
        .map(|word| format!("\"{}\"", excerpt::spaced(word).replace(['"', '\0'], " ")))
        .collect()
}

impl Chronicle {
    fn select(&self, rest: &str, parameters: impl rusqlite::Params) -> Result<Vec<Candidate>> {
        let mut statement = self.db.prepare_cached(&format!(
            "SELECT id, file, kind, at, text FROM items WHERE {rest}"
        ))?;
        let rows = statement.query_map(parameters, |row| {
            let at = row.get::<_, Option<i64>>(3)?.map(Timestamp);
            Ok(Candidate {
                id: row.get(0)?,
                file: row.get(1)?,
                kind: row.get(2)?,
                at,
                text: row.get(4)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn candidates(&self, query: &Query<'_>) -> Result<Vec<Candidate>> {
        let (phrases, most) = (
            phrases(query.text),
            query.limit.saturating_mul(4).clamp(MIN_CANDIDATES, 1 << 30) as i64,
        );
        if phrases.is_empty() {
            let scan = "instr(text, ?1) AND file IN (SELECT id FROM files WHERE ?2 IS NULL OR project = ?2) ORDER BY id DESC LIMIT ?3";
            return self.select(
                scan,
                params![
                    query.text.trim(),
                    query.project.map(Path::to_string_lossy),
                    most
                ],
            );
        }
        let scope = query
            .project
            .map(|project| format!(" AND scope:{}", scope_of(project)))
            .unwrap_or_default();
        let mut found = Vec::new();
        let latest = |words: String, part: &str| {
            let rows =
                "id IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)";
            self.select(
                rows,
                params![format!("(text:({words}){scope}) {part} scope:talk"), most],
            )
        };
        // Whole words first, and only then words that begin with what was typed.
        for words in [phrases.join(" "), phrases.join("* ") + "*"] {
            for part in ["AND", "NOT"] {
                let rows = latest(words.clone(), part)?;
                // Later scattered words may have crowded out the words in their order.
                if rows.len() as i64 == most && phrases.len() > 1 {
                    found.extend(latest(phrases.join(" + "), part)?);
                }
                found.extend(rows);
            }
            if !found.is_empty() {
                break;
            }
        }
        found.sort_unstable_by_key(|candidate: &Candidate| std::cmp::Reverse(candidate.id));
        found.dedup_by_key(|candidate| candidate.id);
        Ok(found)
    }

    fn neighbours(&self, of: &Candidate, side: &str, count: usize) -> Result<Vec<String>> {
        let items = self.select(
            &format!("file = ? AND id {side} LIMIT ?"),
            params![of.file, of.id, count.min(1_000) as i64],
        )?;
        Ok(items
            .iter()
            .map(|item| format!("{}: {}", item.kind, one_line(&item.text, SNIPPET_BYTES)))
            .collect())
    }

    /// The best first.
    pub fn search(&self, query: &Query<'_>) -> Result<Vec<Hit>> {
        ensure!(!query.text.trim().is_empty(), "the query is empty");
        ensure!(
            query.text.len() <= MAX_QUERY_BYTES,
            "a query takes at most {MAX_QUERY_BYTES} bytes"
        );
        let mut ranked: Vec<(f64, Candidate)> = self
            .candidates(query)?
            .into_iter()
            .map(|found| (score(&found, query.text), found))
            .collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0).then(other.1.at.cmp(&one.1.at)));
        // One session must not fill the page.
        let mut counts: HashMap<i64, f64> = HashMap::new();
        for (score, found) in &mut ranked {
            *score /= *counts
                .entry(found.file)
                .and_modify(|count| *count += 0.5)
                .or_insert(1.0);
        }
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut hits = Vec::new();
        for (_, found) in ranked.into_iter().take(query.limit) {
            let Some((_, session)) = self.digests("id = ?", [found.file])?.pop() else {
                continue;
            };
            let (mut before, mut after) = (Vec::new(), Vec::new());
            if query.context > 0 {
                before = self
                    .neighbours(&found, "< ? ORDER BY id DESC", query.context)?
                    .into_iter()
                    .rev()
                    .collect();
                after = self.neighbours(&found, "> ? ORDER BY id", query.context)?;
            }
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
            self.scan_output(query, &mut hits)?;
        }
        self.name(hits.iter_mut().map(|hit| &mut hit.session));
        Ok(hits)
    }

    /// Adds the calls whose whole output has the query as typed, where the index's sample does not.
    fn scan_output(&self, query: &Query<'_>, hits: &mut Vec<Hit>) -> Result<()> {
        let wanted = query.text.trim().to_lowercase();
        let has = |text: &str| text.to_lowercase().contains(&wanted);
        let scan = |session: &PastSession| -> Result<Vec<Hit>> {
            let mut found = Vec::new();
            session.read(|item| {
                let text = [&item.output, &item.text]
                    .into_iter()
                    .find(|text| has(text));
                if let Some(text) =
                    text.filter(|_| found.len() < query.limit && !has(&excerpt::of_item(&item)))
                {
                    let (kind, snippet) = (item.kind.as_str().into(), snippet(text, query.text));
                    found.push(Hit {
                        session: session.clone(),
                        kind,
                        at: item.at,
                        snippet,
                        before: Vec::new(),
                        after: Vec::new(),
                    });
                }
                Ok(())
            })?;
            Ok(found)
        };
        for sessions in self.sessions(query.project)?.chunks(64) {
            if hits.len() < query.limit {
                hits.extend(
                    parallel::map(sessions, parallel::cores(), scan)
                        .into_iter()
                        .flatten()
                        .flatten(),
                );
            }
        }
        hits.truncate(query.limit);
        Ok(())
    }
}

//! Ranks notes against a query by the terms that they share.
//!
//! A term counts by its own weight and by how few notes have it. The scale does not depend on
//! the number of notes, so one threshold serves a project with three and one with ten thousand.

use std::cmp::Ordering;

use crate::util::terms::{Term, as_tag, terms};

const MAX_QUERY_TERMS: usize = 256;
const MAX_SCORES: usize = 200;

/// A term of at least this weight is a telling word. Common words and pairs weigh less.
const TELLING_WEIGHT: f32 = 1.0;
/// A word that is also a note's tag counts this much more.
const TAG_BONUS: f32 = 0.45;
/// A query that shares this many telling words with the notes is about the project's own matters.
const WORDS_ON_TOPIC: usize = 3;
/// A term's rarity is measured as if there were at least this many documents.
const MIN_DOCUMENTS: usize = 100;
/// A document with more terms shares more of them by chance, so its score is lowered.
const USUAL_DOCUMENT_TERMS: f32 = 40.0;

/// The score from which a note is offered unasked. It takes more than one shared word.
const THRESHOLD: f32 = 1.15;
/// [`THRESHOLD`] applies when the query's telling words times the documents come to this.
const USUAL_CHANCES: f32 = 1_000.0;
/// A shorter query counts as having this many telling words.
const MIN_WORDS: usize = 4;
/// The threshold falls by this for each halving: among a handful of notes, one word is enough.
const PER_HALVING: f32 = 0.045;
/// It rises by this for each doubling: among thousands, two words are shared by chance.
const PER_DOUBLING: f32 = 0.12;
/// A note that scores less than this share of the best score is not offered with it.
const SHARE_OF_BEST: f32 = 0.6;

pub(super) struct Ranking {
    /// The best first.
    scores: Vec<Score>,
    threshold: f32,
}

struct Score {
    /// An index into the documents.
    document: usize,
    value: f32,
}

impl Ranking {
    pub fn new(query: &str, documents: &[&[Term]]) -> Self {
        let query = QueryTerms::new(query);
        let shared = SharedTerms::find(&query, documents);
        let values = term_values(&query, &shared.document_counts, documents.len());

        let mut scores = Vec::new();
        for (document, terms) in documents.iter().enumerate() {
            let indexes = shared.of(document).iter();
            let sum: f32 = indexes.map(|index| values[usize::from(*index)]).sum();
            if sum > 0.0 {
                let length = (terms.len() as f32 / USUAL_DOCUMENT_TERMS).max(1.0);
                let value = sum / length.sqrt().sqrt();
                scores.push(Score { document, value });
            }
        }

        if scores.len() > MAX_SCORES {
            scores.select_nth_unstable_by(MAX_SCORES, best_first);
            scores.truncate(MAX_SCORES);
        }
        scores.sort_by(best_first);

        Self {
            scores,
            threshold: threshold(query.telling_words.len(), documents.len()),
        }
    }

    /// The documents that share any term with the query, the best first.
    pub fn all(&self) -> Vec<usize> {
        self.scores.iter().map(|score| score.document).collect()
    }

    /// The documents that are clearly about the query, the best first.
    pub fn convincing(&self) -> Vec<usize> {
        let best = self.scores.first().map_or(0.0, |score| score.value);
        let least = self.threshold.max(best * SHARE_OF_BEST);

        let convincing = self.scores.iter().take_while(|score| score.value >= least);
        convincing.map(|score| score.document).collect()
    }
}

/// Among equal scores, the later document comes first.
fn best_first(one: &Score, other: &Score) -> Ordering {
    let by_value = other.value.total_cmp(&one.value);
    by_value.then(other.document.cmp(&one.document))
}

fn threshold(telling_words: usize, documents: usize) -> f32 {
    let chances = telling_words.max(MIN_WORDS) as f32 * documents as f32;
    let doublings = (chances / USUAL_CHANCES).log2();
    if doublings < 0.0 {
        THRESHOLD + doublings * PER_HALVING
    } else {
        THRESHOLD + doublings * PER_DOUBLING
    }
}

/// What each of the query's terms adds to the score of a document that has it.
fn term_values(query: &QueryTerms, document_counts: &[u32], documents: usize) -> Vec<f32> {
    let known_words = query
        .telling_words
        .iter()
        .filter_map(|word| query.index_of(word))
        .filter(|index| document_counts[*index] > 0);
    let is_on_topic = known_words.count() >= WORDS_ON_TOPIC;
    let total = documents.max(MIN_DOCUMENTS) as f32;

    let mut values = Vec::with_capacity(query.terms.len());
    for (WeightedTerm { term, weight }, count) in query.terms.iter().zip(document_counts) {
        // `as_tag` is its own inverse, and a word outweighs its tag. Off topic, tags add nothing.
        let counterpart = query.index_of(&as_tag(*term));
        let is_tag = counterpart.is_some_and(|other| query.terms[other].weight >= *weight);
        if is_tag && !is_on_topic {
            values.push(0.0);
            continue;
        }

        let rarity = (1.0 + total / (*count).max(1) as f32).ln();
        values.push(weight * rarity / (1.0 + total).ln());
    }
    values
}

struct WeightedTerm {
    term: Term,
    weight: f32,
}

const SLOTS: usize = 1 << 12;
/// It lies past the end of any query's terms.
const EMPTY_SLOT: u16 = u16::MAX;

/// A query's terms, with each telling word also as a tag.
struct QueryTerms {
    /// Sorted by term.
    terms: Vec<WeightedTerm>,
    telling_words: Vec<Term>,
    /// The index of the first term in each [`slot`]. Nearly every term of every note is not in the
    /// query, and with this table such a miss costs one look.
    first_in_slot: [u16; SLOTS],
}

/// The first twelve bits of a term.
fn slot(term: &Term) -> usize {
    usize::from(u16::from_be_bytes([term[0], term[1]]) >> 4)
}

impl QueryTerms {
    fn new(query: &str) -> Self {
        let mut weighted = Vec::new();
        let mut tags = Vec::new();
        let mut telling_words = Vec::new();
        for (term, weight) in terms(query).into_iter().take(MAX_QUERY_TERMS) {
            weighted.push(WeightedTerm { term, weight });
            if weight >= TELLING_WEIGHT {
                telling_words.push(term);
                tags.push(WeightedTerm {
                    term: as_tag(term),
                    weight: weight * TAG_BONUS,
                });
            }
        }
        weighted.append(&mut tags);
        weighted.sort_by_key(|weighted| weighted.term);

        let mut first_in_slot = [EMPTY_SLOT; SLOTS];
        for (index, weighted) in weighted.iter().enumerate().rev() {
            first_in_slot[slot(&weighted.term)] = index as u16;
        }

        Self {
            terms: weighted,
            telling_words,
            first_in_slot,
        }
    }

    fn index_of(&self, term: &Term) -> Option<usize> {
        let mut index = usize::from(self.first_in_slot[slot(term)]);
        loop {
            let candidate = &self.terms.get(index)?.term;
            if candidate == term {
                return Some(index);
            }
            if slot(candidate) != slot(term) {
                return None;
            }
            index += 1;
        }
    }
}

/// Which of the query's terms each document has. One list holds them all, since a list for each
/// document would take thousands of allocations.
struct SharedTerms {
    /// Indexes into the query's terms, one document after another.
    indexes: Vec<u16>,
    /// Where each document's part of `indexes` starts, and then where the last one ends.
    starts: Vec<u32>,
    /// How many documents have each of the query's terms.
    document_counts: Vec<u32>,
}

impl SharedTerms {
    fn find(query: &QueryTerms, documents: &[&[Term]]) -> Self {
        let mut shared = Self {
            indexes: Vec::new(),
            starts: Vec::with_capacity(documents.len() + 1),
            document_counts: vec![0; query.terms.len()],
        };

        shared.starts.push(0);
        for terms in documents {
            for term in *terms {
                if let Some(index) = query.index_of(term) {
                    shared.document_counts[index] += 1;
                    shared.indexes.push(index as u16);
                }
            }
            shared.starts.push(shared.indexes.len() as u32);
        }
        shared
    }

    fn of(&self, document: usize) -> &[u16] {
        &self.indexes[self.starts[document] as usize..self.starts[document + 1] as usize]
    }
}

//! Ranking notes against a query by the terms that they share.
//!
//! A term counts by its own weight and by how few notes have it. The scale does not depend on
//! the number of notes, so one threshold serves a project with three and one with ten thousand.

use crate::util::terms::{Term, as_tag, terms};

const MAX_QUERY_TERMS: usize = 256;

/// A word that is also a note's tag counts this much more.
const TAG_BONUS: f32 = 0.45;
/// Only in a prompt that has this many words from the notes at all, and so is about the project's own matters.
const WORDS_ON_TOPIC: usize = 3;
/// A note is offered unasked from this score, which takes more than one shared word, when the
/// prompt's telling words times the notes come to [`USUAL_CHANCES`].
const THRESHOLD: f32 = 1.15;
const USUAL_CHANCES: f32 = 1_000.0;
/// Among a handful of notes one word is enough. Among thousands, two are shared by chance.
const PER_HALVING: f32 = 0.045;
const PER_DOUBLING: f32 = 0.12;
/// A note that scores far below the best one only dilutes it.
const SHARE_OF_BEST: f32 = 0.6;

pub(super) struct Ranking {
    /// Each document's index and score, the best first.
    pub scores: Vec<(usize, f32)>,
    threshold: f32,
}

impl Ranking {
    pub fn new(query: &str, documents: &[&[Term]]) -> Self {
        let mut query = terms(query);
        query.truncate(MAX_QUERY_TERMS);
        let words: Vec<(Term, f32)> = query
            .iter()
            .copied()
            .filter(|(_, weight)| *weight >= 1.0)
            .collect();
        query.extend(
            words
                .iter()
                .map(|(term, weight)| (as_tag(*term), weight * TAG_BONUS)),
        );
        query.sort_by_key(|(term, _)| *term);
        let index_of = |term: &Term| query.binary_search_by_key(term, |(term, _)| *term).ok();
        // Most terms of every note miss, so a miss costs one look in a small table: the first of the query's
        // terms that begins with the same twelve bits.
        let slot = |term: &Term| usize::from(u16::from_be_bytes([term[0], term[1]]) >> 4);
        let mut firsts = [u16::MAX; 4_096];
        query
            .iter()
            .enumerate()
            .rev()
            .for_each(|(index, (term, _))| firsts[slot(term)] = index as u16);
        let (mut hits, mut ends, mut holders) = (
            Vec::<u16>::new(),
            Vec::with_capacity(documents.len()),
            vec![0.0f32; query.len()],
        );
        for terms in documents {
            for term in *terms {
                let mut index = usize::from(firsts[slot(term)]);
                while query
                    .get(index)
                    .is_some_and(|(other, _)| other != term && slot(other) == slot(term))
                {
                    index += 1;
                }
                if query.get(index).is_some_and(|(other, _)| other == term) {
                    holders[index] += 1.0;
                    hits.push(index as u16);
                }
            }
            ends.push(hits.len() as u32);
        }
        let known_words = words
            .iter()
            .filter_map(|(term, _)| index_of(term))
            .filter(|index| holders[*index] > 0.0)
            .count();
        let counts = |term: Term, weight: f32| {
            known_words >= WORDS_ON_TOPIC
                || index_of(&as_tag(term)).is_none_or(|other| query[other].1 < weight)
        };
        let total = documents.len().max(100) as f32;
        let worth: Vec<f32> = query
            .iter()
            .zip(holders)
            .map(|((term, weight), holders)| {
                f32::from(counts(*term, *weight)) * weight * (1.0 + total / holders.max(1.0)).ln()
                    / (1.0 + total).ln()
            })
            .collect();
        let mut start = 0;
        let score = |(document, end): (usize, &u32)| {
            let own = &hits[std::mem::replace(&mut start, *end as usize)..*end as usize];
            // A long document shares more by chance.
            let length = (documents[document].len() as f32 / 40.0).max(1.0);
            (
                document,
                own.iter()
                    .map(|index| worth[usize::from(*index)])
                    .sum::<f32>()
                    / length.sqrt().sqrt(),
            )
        };
        let mut scores: Vec<(usize, f32)> = ends
            .iter()
            .enumerate()
            .map(score)
            .filter(|(_, score)| *score > 0.0)
            .collect();
        let better = |one: &(usize, f32), other: &(usize, f32)| {
            other.1.total_cmp(&one.1).then(other.0.cmp(&one.0))
        };
        if scores.len() > 200 {
            scores.select_nth_unstable_by(200, better);
            scores.truncate(200);
        }
        scores.sort_by(better);
        let doublings = (words.len().max(4) as f32 * documents.len() as f32 / USUAL_CHANCES).log2();
        Self {
            scores,
            threshold: THRESHOLD
                + doublings
                    * if doublings < 0.0 {
                        PER_HALVING
                    } else {
                        PER_DOUBLING
                    },
        }
    }

    /// The documents that are clearly about the query.
    pub fn convincing(&self) -> impl Iterator<Item = usize> {
        let least = self
            .scores
            .first()
            .map_or(0.0, |(_, best)| best * SHARE_OF_BEST)
            .max(self.threshold);
        self.scores
            .iter()
            .take_while(move |(_, score)| *score >= least)
            .map(|(document, _)| *document)
    }
}

//! Secrets that are known by their own shape, such as `ghp_…`.

use std::ops::Range;

use super::values::{UNLIMITED, is_random, is_word_byte, run_end};

pub(super) struct TokenShape {
    pub prefix: &'static str,
    /// The least length of what follows the prefix.
    min_body: usize,
}

#[rustfmt::skip]
pub(super) const TOKENS: &[TokenShape] = &[
    TokenShape { prefix: "sk-", min_body: 20 },
    TokenShape { prefix: "sk_live_", min_body: 10 },
    TokenShape { prefix: "sk_test_", min_body: 10 },
    TokenShape { prefix: "rk_live_", min_body: 10 },
    TokenShape { prefix: "whsec_", min_body: 20 },
    TokenShape { prefix: "ghp_", min_body: 20 },
    TokenShape { prefix: "gho_", min_body: 20 },
    TokenShape { prefix: "ghu_", min_body: 20 },
    TokenShape { prefix: "ghs_", min_body: 20 },
    TokenShape { prefix: "ghr_", min_body: 20 },
    TokenShape { prefix: "github_pat_", min_body: 20 },
    TokenShape { prefix: "glpat-", min_body: 16 },
    TokenShape { prefix: "xoxb-", min_body: 10 },
    TokenShape { prefix: "xoxp-", min_body: 10 },
    TokenShape { prefix: "xoxa-", min_body: 10 },
    TokenShape { prefix: "xoxs-", min_body: 10 },
    TokenShape { prefix: "xapp-", min_body: 10 },
    TokenShape { prefix: "AKIA", min_body: 16 },
    TokenShape { prefix: "ASIA", min_body: 16 },
    TokenShape { prefix: "AIza", min_body: 30 },
    TokenShape { prefix: "GOCSPX-", min_body: 20 },
    TokenShape { prefix: "ya29.", min_body: 20 },
    TokenShape { prefix: "npm_", min_body: 30 },
    TokenShape { prefix: "pypi-", min_body: 30 },
    TokenShape { prefix: "hf_", min_body: 30 },
    TokenShape { prefix: "gsk_", min_body: 30 },
    TokenShape { prefix: "xai-", min_body: 30 },
    TokenShape { prefix: "r8_", min_body: 30 },
    TokenShape { prefix: "pplx-", min_body: 30 },
    TokenShape { prefix: "SG.", min_body: 30 },
    TokenShape { prefix: "dop_v1_", min_body: 30 },
    TokenShape { prefix: "dckr_pat_", min_body: 20 },
    TokenShape { prefix: "shpat_", min_body: 30 },
    TokenShape { prefix: "lin_api_", min_body: 30 },
    TokenShape { prefix: "ntn_", min_body: 30 },
    TokenShape { prefix: "sbp_", min_body: 30 },
    TokenShape { prefix: "hvs.", min_body: 20 },
    TokenShape { prefix: "dapi", min_body: 32 },
    TokenShape { prefix: "glsa_", min_body: 30 },
    TokenShape { prefix: "sntrys_", min_body: 30 },
    TokenShape { prefix: "ATATT", min_body: 30 },
    TokenShape { prefix: "PMAK-", min_body: 30 },
    TokenShape { prefix: "AGE-SECRET-KEY-", min_body: 30 },
    TokenShape { prefix: "eyJ", min_body: 30 },
];

/// A shorter word is no token, unless it goes on after a dot.
const MIN_TOKEN_BYTES: usize = 14;

/// How much of the body is looked at to judge it.
const SAMPLE_BYTES: usize = 80;

/// Words joined by dashes, such as a branch name, have no unbroken run this long.
const MIN_UNBROKEN_RUN: usize = 10;
const JOINERS: [char; 3] = ['-', '_', '.'];

pub(super) fn known_token(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    if word.len() < MIN_TOKEN_BYTES && bytes.get(word.end) != Some(&b'.') {
        return None;
    }

    // A removed line of a diff begins with a dash.
    let start = run_end(text, word.start, 1, |byte| byte == b'-');
    let first = *bytes.get(start)?;
    let shape = TOKENS.iter().find(|shape| {
        shape.prefix.as_bytes()[0] == first && text[start..].starts_with(shape.prefix)
    })?;

    let body = start + shape.prefix.len();
    let sample_end = run_end(text, body, SAMPLE_BYTES, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    let sample = &text[body..sample_end];
    if sample.len() < shape.min_body || is_joined_words(sample) {
        return None;
    }

    // A final dot ends the sentence, and is not part of the token.
    let end = run_end(text, body, UNLIMITED, |byte| {
        is_word_byte(byte) || b".+/=".contains(&byte)
    });
    Some(start..start + text[start..end].trim_end_matches('.').len())
}

fn is_joined_words(sample: &str) -> bool {
    let has_long_run = sample
        .split(JOINERS)
        .any(|run| run.len() >= MIN_UNBROKEN_RUN);
    !has_long_run || (sample.contains(JOINERS) && !is_random(sample, 0))
}

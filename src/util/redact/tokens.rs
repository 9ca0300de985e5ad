//! Secrets that are known by their prefix, such as `ghp_…`.
//!
//! Most are also long and random. The prefix finds those that are short or all hex, too.

use super::randomness::{has_digit, has_upper_case, is_word, runs};
use super::spans::{Span, UNLIMITED, is_word_byte, run_end};
use super::values::is_placeholder;

pub(super) struct TokenShape {
    prefix: &'static str,
    /// The least length of what follows the prefix.
    min_body: usize,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

#[rustfmt::skip]
pub(super) const TOKENS: &[TokenShape] = &[
    TokenShape { prefix: "sk-", min_body: 20, sample: "sk-proj-{48}" },
    TokenShape { prefix: "sk_", min_body: 20, sample: "sk_{x48}" },
    TokenShape { prefix: "sk_live_", min_body: 10, sample: "sk_live_{36}" },
    TokenShape { prefix: "sk_test_", min_body: 10, sample: "sk_test_{36}" },
    TokenShape { prefix: "rk_live_", min_body: 10, sample: "rk_live_{36}" },
    TokenShape { prefix: "whsec_", min_body: 20, sample: "whsec_{x64}" },
    TokenShape { prefix: "ghp_", min_body: 20, sample: "ghp_{36}" },
    TokenShape { prefix: "gho_", min_body: 20, sample: "gho_{36}" },
    TokenShape { prefix: "ghu_", min_body: 20, sample: "ghu_{36}" },
    TokenShape { prefix: "ghs_", min_body: 20, sample: "ghs_{36}" },
    TokenShape { prefix: "ghr_", min_body: 20, sample: "ghr_{36}" },
    TokenShape { prefix: "github_pat_", min_body: 20, sample: "github_pat_{22}_{59}" },
    TokenShape { prefix: "glpat-", min_body: 16, sample: "glpat-{20}" },
    TokenShape { prefix: "glrt-", min_body: 16, sample: "glrt-{20}" },
    TokenShape { prefix: "glptt-", min_body: 30, sample: "glptt-{x40}" },
    TokenShape { prefix: "xoxb-", min_body: 10, sample: "xoxb-123-456-{24}" },
    TokenShape { prefix: "xoxp-", min_body: 10, sample: "xoxp-123-456-{x32}" },
    TokenShape { prefix: "xoxa-", min_body: 10, sample: "xoxa-2-{x32}" },
    TokenShape { prefix: "xoxs-", min_body: 10, sample: "xoxs-123-{x32}" },
    TokenShape { prefix: "xoxc-", min_body: 10, sample: "xoxc-123-{x64}" },
    TokenShape { prefix: "xapp-", min_body: 10, sample: "xapp-1-A2-{x64}" },
    TokenShape { prefix: "AKIA", min_body: 16, sample: "AKIA{16}" },
    TokenShape { prefix: "ASIA", min_body: 16, sample: "ASIA{16}" },
    TokenShape { prefix: "AIza", min_body: 30, sample: "AIza{35}" },
    TokenShape { prefix: "GOCSPX-", min_body: 20, sample: "GOCSPX-{28}" },
    TokenShape { prefix: "ya29.", min_body: 20, sample: "ya29.{80}" },
    TokenShape { prefix: "npm_", min_body: 30, sample: "npm_{36}" },
    TokenShape { prefix: "pypi-", min_body: 30, sample: "pypi-{80}" },
    TokenShape { prefix: "rubygems_", min_body: 30, sample: "rubygems_{x48}" },
    TokenShape { prefix: "hf_", min_body: 30, sample: "hf_{34}" },
    TokenShape { prefix: "gsk_", min_body: 30, sample: "gsk_{52}" },
    TokenShape { prefix: "xai-", min_body: 30, sample: "xai-{80}" },
    TokenShape { prefix: "r8_", min_body: 30, sample: "r8_{37}" },
    TokenShape { prefix: "pplx-", min_body: 30, sample: "pplx-{x48}" },
    TokenShape { prefix: "fc-", min_body: 32, sample: "fc-{x32}" },
    TokenShape { prefix: "lsv2_", min_body: 30, sample: "lsv2_pt_{x32}_{x10}" },
    TokenShape { prefix: "SG.", min_body: 30, sample: "SG.{22}.{43}" },
    TokenShape { prefix: "key-", min_body: 32, sample: "key-{x32}" },
    TokenShape { prefix: "xkeysib-", min_body: 30, sample: "xkeysib-{x64}-{16}" },
    TokenShape { prefix: "dop_v1_", min_body: 30, sample: "dop_v1_{x64}" },
    TokenShape { prefix: "doo_v1_", min_body: 30, sample: "doo_v1_{x64}" },
    TokenShape { prefix: "dckr_pat_", min_body: 20, sample: "dckr_pat_{27}" },
    TokenShape { prefix: "shpat_", min_body: 30, sample: "shpat_{x32}" },
    TokenShape { prefix: "shpss_", min_body: 30, sample: "shpss_{x32}" },
    TokenShape { prefix: "shpca_", min_body: 30, sample: "shpca_{x32}" },
    TokenShape { prefix: "lin_api_", min_body: 30, sample: "lin_api_{40}" },
    TokenShape { prefix: "ntn_", min_body: 30, sample: "ntn_{46}" },
    TokenShape { prefix: "sbp_", min_body: 30, sample: "sbp_{x40}" },
    TokenShape { prefix: "hvs.", min_body: 20, sample: "hvs.{90}" },
    TokenShape { prefix: "dapi", min_body: 32, sample: "dapi{x32}" },
    TokenShape { prefix: "pul-", min_body: 40, sample: "pul-{x40}" },
    TokenShape { prefix: "glsa_", min_body: 30, sample: "glsa_{32}_{x8}" },
    TokenShape { prefix: "sntrys_", min_body: 30, sample: "sntrys_{80}" },
    TokenShape { prefix: "sntryu_", min_body: 30, sample: "sntryu_{x64}" },
    TokenShape { prefix: "sqp_", min_body: 40, sample: "sqp_{x40}" },
    TokenShape { prefix: "squ_", min_body: 40, sample: "squ_{x40}" },
    TokenShape { prefix: "bkua_", min_body: 40, sample: "bkua_{x40}" },
    TokenShape { prefix: "pat-na1-", min_body: 30, sample: "pat-na1-{x8}-{x4}-{x4}-{x4}-{x12}" },
    TokenShape { prefix: "NRAK-", min_body: 20, sample: "NRAK-{27}" },
    TokenShape { prefix: "ATATT", min_body: 30, sample: "ATATT{90}" },
    TokenShape { prefix: "PMAK-", min_body: 30, sample: "PMAK-{x24}-{x34}" },
    TokenShape { prefix: "AGE-SECRET-KEY-", min_body: 30, sample: "AGE-SECRET-KEY-{59}" },
    TokenShape { prefix: "eyJ", min_body: 30, sample: "eyJ{30}.eyJ{40}.{43}" },
];

/// A shorter word is no token, unless it is a prefix such as `ya29` and goes on after a dot.
const MIN_TOKEN_BYTES: usize = 14;
const MAX_DOTTED_PREFIX_BYTES: usize = 5;

/// How much of the body is looked at to judge it.
const SAMPLE_BYTES: usize = 80;

/// Words joined by dashes, such as a branch name, have no unbroken run this long.
const MIN_UNBROKEN_RUN: usize = 10;

pub(super) fn known_token(text: &str, word: Span) -> Option<Span> {
    let bytes = text.as_bytes();
    let may_be_prefix = word.len() <= MAX_DOTTED_PREFIX_BYTES && bytes.get(word.end) == Some(&b'.');
    if word.len() < MIN_TOKEN_BYTES && !may_be_prefix {
        return None;
    }

    // A removed line of a diff begins with a dash.
    let start = run_end(text, word.start, 1, |byte| byte == b'-');
    let first_two = bytes.get(start..start + 2)?;
    let shape = TOKENS.iter().find(|shape| {
        shape.prefix.as_bytes()[..2] == *first_two
            && text[start..].starts_with(shape.prefix)
            && is_body(&text[start + shape.prefix.len()..], shape.min_body)
    })?;

    // A final dot ends the sentence, and is not part of the token.
    let end = run_end(text, start + shape.prefix.len(), UNLIMITED, |byte| {
        is_word_byte(byte) || b".+/=".contains(&byte)
    });
    Some(start..start + text[start..end].trim_end_matches('.').len())
}

/// Whether `rest` begins with the body of a token, and not with words or a placeholder.
fn is_body(rest: &str, min_bytes: usize) -> bool {
    let end = run_end(rest, 0, SAMPLE_BYTES, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    let body = &rest[..end];
    if body.len() < min_bytes {
        return false;
    }

    let is_filler = body.contains("xxxxxxxx") || body.contains("XXXXXXXX");
    let is_one_run = runs(body).count() == 1;
    if is_filler || (!is_one_run && is_placeholder(body)) {
        return false;
    }
    runs(body).any(|run| {
        let is_mixed = has_digit(run) || has_upper_case(run);
        run.len() >= MIN_UNBROKEN_RUN && (is_one_run || (is_mixed && !is_word(run)))
    })
}

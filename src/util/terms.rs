//! The terms by which a prompt and a note are matched, and how much each says by itself.

use std::collections::HashSet;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use xxhash_rust::xxh3::xxh3_64;

/// A hash of a word's stem.
pub type Term = [u8; 4];

/// In both lists every word has a space on each side, so that one search finds a whole word.
const STOP_WORDS: &str = " a about above after again all also always am an and any anything are \
    aren as at back be because been before being below between both but by can cannot could did \
    didn do does doesn doing don down each either else etc even ever every few for from further \
    had has have having he her here his how however i if in instead into is isn it its itself \
    just let lets like ll many may maybe me might more most much must my never no nor not now of \
    off ok on once one only onto or other our out over own per please pls quite rather re really \
    same see she should since so some something sometimes still such sure than thanks that the \
    their them then there these they thing things this those though through to too two under \
    until up us ve very via want wants was way we well were what when where whether which while \
    who why will with within without won would yes yet you your ";

/// Stems that fit almost any request to a coding agent.
const COMMON_STEMS: &str = " ad add alreadi api app appear around bad best better big break \
    broken bug build button call case caus chang check class clean code come command comment \
    commit compon config continu correct creat current data default delet differ directori doc \
    done easi edit empti end endpoint error exist explain fail failur field file find first fix \
    folder follow found function get give go goe good handl happen help implement includ insid \
    issu keep know last later leav line list littl long look main make mean messag method miss \
    modul move name need new next number old open order output page part pass peopl place point \
    prefer problem project put read readm refactor remov renam replac repo report request return \
    right run say script seem set short show side simpl small someon sourc src start state step \
    stop string stuff support take tell test text think time today tri turn type unit updat use \
    user valu variabl version work write wrong rs ts tsx js py md ";

/// A longer token is data, such as base64, and not a word.
const TOKEN_BYTES: Range<usize> = 2..200;

const WORD_WEIGHT: f32 = 1.0;
const COMMON_WEIGHT: f32 = 0.3;
/// For an identifier of several words, which is rarely shared by chance.
const COMPOUND_WEIGHT: f32 = 1.2;
/// Two neighbouring words, as a bonus on top of each.
const PAIR_WEIGHT: f32 = 0.5;

fn is_in(list: &str, word: &str) -> bool {
    memchr::memmem::find(list.as_bytes(), format!(" {word} ").as_bytes()).is_some()
}

/// Chinese, Japanese and Korean, where spaces do not mark words.
pub fn is_cjk(c: char) -> bool {
    matches!(c,
        '\u{3040}'..='\u{30ff}' // Kana
        | '\u{3400}'..='\u{9fff}' // Ideographs
        | '\u{ac00}'..='\u{d7af}' // Hangul
        | '\u{f900}'..='\u{faff}' // Compatibility ideographs
        | '\u{20000}'..='\u{2fa1f}' // Rare ideographs
    )
}

/// The words of `snake_case` and `camelCase`, in lower case. In a run of CJK text, each two
/// neighbouring characters count as a word.
fn words_of(token: &str) -> Vec<String> {
    let chars: Vec<char> = token.chars().collect();
    let mut words = Vec::new();
    for run in chars.chunk_by(|&one, &next| are_in_one_word(one, next)) {
        if is_cjk(run[0]) {
            words.extend(run.windows(2).map(String::from_iter));
        } else if run.len() > 1 {
            words.push(String::from_iter(run).to_lowercase());
        }
    }
    words
}

fn are_in_one_word(one: char, next: char) -> bool {
    let changes_case = one.is_lowercase() && next.is_uppercase();
    is_cjk(one) == is_cjk(next) && one != '_' && next != '_' && !changes_case
}

fn weight_of(stem: &str) -> f32 {
    let is_small_number = stem.len() < 3 && stem.bytes().all(|byte| byte.is_ascii_digit());
    if is_small_number || is_in(COMMON_STEMS, stem) {
        COMMON_WEIGHT
    } else {
        WORD_WEIGHT
    }
}

/// The term that stands for `term` where someone chose it as a tag.
pub fn as_tag(term: Term) -> Term {
    term.map(|byte| !byte)
}

/// Each distinct term of `text`, with its weight.
pub fn terms(text: &str) -> Vec<(Term, f32)> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut add = |text: &str, weight: f32| {
        let term = (xxh3_64(text.as_bytes()) as u32).to_le_bytes();
        if seen.insert(term) {
            found.push((term, weight));
        }
    };

    let stemmer = Stemmer::create(Algorithm::English);
    let mut previous_stem: Option<String> = None;
    let tokens = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    for token in tokens.filter(|token| TOKEN_BYTES.contains(&token.len())) {
        let words = words_of(token);
        if words.len() > 1 && !token.contains(is_cjk) {
            add(&stemmer.stem(&words.concat()), COMPOUND_WEIGHT);
        }

        for word in &words {
            if is_in(STOP_WORDS, word) {
                previous_stem = None;
                continue;
            }

            let stem = stemmer.stem(word).into_owned();
            add(&stem, weight_of(&stem));
            if let Some(previous) = &previous_stem {
                add(&format!("{previous} {stem}"), PAIR_WEIGHT);
            }
            previous_stem = Some(stem);
        }
    }
    found
}

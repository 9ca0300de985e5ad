//! The terms by which a prompt and a note are matched, and how much each says by itself.

use std::collections::HashSet;

use rust_stemmers::{Algorithm, Stemmer};

/// A hash of a word's stem.
pub type Term = [u8; 4];

const STOP_WORDS: &str = " a about above after again all also always am an and any anything are aren as at back be because been before \
    being below between both but by can cannot could did didn do does doesn doing don down each either else etc even ever every few for from \
    further had has have having he her here his how however i if in instead into is isn it its itself just let lets like ll many may maybe me \
    might more most much must my never no nor not now of off ok on once one only onto or other our out over own per please pls quite rather re \
    really same see she should since so some something sometimes still such sure than thanks that the their them then there these they thing \
    things this those though through to too two under until up us ve very via want wants was way we well were what when where whether which \
    while who why will with within without won would yes yet you your ";
/// Stems that fit almost any request to a coding agent.
const COMMON_STEMS: &str = " ad add alreadi api app appear around bad best better big break broken bug build button call case caus chang check class \
    clean code come command comment commit compon config continu correct creat current data default delet differ directori doc done \
    easi edit empti end endpoint error exist explain fail failur field file find first fix folder follow found function get give go goe good handl \
    happen help implement includ insid issu keep know last later leav line list littl long look main make mean messag method miss modul move name \
    need new next number old open order output page part pass peopl place point prefer problem project put read readm refactor remov renam replac repo \
    report request return right run say script seem set short show side simpl small someon sourc src start state step stop string stuff support \
    take tell test text think time today tri turn type unit updat use user valu variabl version work write wrong rs ts tsx js py md ";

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
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}')
}

/// The words of `snake_case` and `camelCase`, in lower case. A run of CJK text gives each two neighbours.
fn parts(token: &str) -> Vec<String> {
    let chars: Vec<char> = token.chars().collect();
    let joined = |one: &char, next: &char| {
        is_cjk(*one) == is_cjk(*next)
            && *one != '_'
            && *next != '_'
            && !(one.is_lowercase() && next.is_uppercase())
    };
    let split = |run: &[char]| match is_cjk(run[0]) {
        true => run.windows(2).map(String::from_iter).collect(),
        false => vec![String::from_iter(run).to_lowercase()],
    };
    chars
        .chunk_by(joined)
        .filter(|run| run.len() > 1)
        .flat_map(split)
        .collect()
}

/// The term that stands for `term` where someone chose it as a tag.
pub fn as_tag(term: Term) -> Term {
    term.map(|byte| !byte)
}

/// Each distinct term of `text`, with its weight.
pub fn terms(text: &str) -> Vec<(Term, f32)> {
    let stemmer = Stemmer::create(Algorithm::English);
    let (mut found, mut seen, mut previous) = (Vec::new(), HashSet::new(), None::<String>);
    let mut add = |text: &str, weight: f32| {
        let term = (xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32).to_le_bytes();
        found.extend(seen.insert(term).then_some((term, weight)));
    };
    for token in text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|token| (2..200).contains(&token.len()))
    {
        let parts = parts(token);
        if parts.len() > 1 && !token.contains(is_cjk) {
            add(&stemmer.stem(&parts.concat()), COMPOUND_WEIGHT);
        }
        for word in &parts {
            if is_in(STOP_WORDS, word) {
                previous = None;
                continue;
            }
            let stem = stemmer.stem(word).into_owned();
            let is_common = is_in(COMMON_STEMS, &stem)
                || (stem.len() < 3 && stem.bytes().all(|byte| byte.is_ascii_digit()));
            add(&stem, if is_common { COMMON_WEIGHT } else { 1.0 });
            previous
                .replace(stem.clone())
                .into_iter()
                .for_each(|previous| add(&format!("{previous} {stem}"), PAIR_WEIGHT));
        }
    }
    found
}

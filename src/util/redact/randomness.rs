//! Tells random characters from words, names and numbers.
//!
//! Entropy cannot do that at these lengths: `AbstractJdbcTypeFactory` has as much as a token.
//! Neighbours can. In random text about two pairs in three are ones that words avoid, such as a
//! letter beside a digit, `xQ` or `qz`. In names it is about one pair in five.

/// For each letter from `a` on, the letters that often follow it in English and in source code.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aceijlorsuy", "acefhiklorstuy", "adegilorsuy",
    "abcdefghilmnopqrstuvwxy", "aefgilorstuy", "aeghilnorsu", "aeimortu", "abcdefgklmnoprstvxz",
    "eosu", "aeins", "adefilnopstuvwy", "abeilmopstu", "acdefgiklmnopstuvwy",
    "abcdefgiklmnoprstuvw", "adehiloprstuy", "u", "abcdefgiklmnoprstuvwy", "acefhiklmnoprstuvwy",
    "acdefhilmoprstuwy", "abcdefgilmnoprst", "aeio", "aehinorsw", "aceipt", "eilmnopst", "aei",
];

/// `FOLLOWERS` with one bit for each letter.
const COMMON_PAIRS: [u32; 26] = {
    let mut rows = [0; 26];
    let mut first = 0;
    while first < rows.len() {
        let mut followers = FOLLOWERS[first].as_bytes();
        while let [letter, rest @ ..] = followers {
            rows[first] |= 1 << (*letter - b'a');
            followers = rest;
        }
        first += 1;
    }
    rows
};

/// The least share of odd pairs in random text, in percent.
const MIN_ODD_PERCENT: usize = 40;
/// The greatest share of random text that happens to spell words, in percent.
const MAX_SPELLED_PERCENT: usize = 58;
/// Where capitals are mixed in, words in lower case come about less often.
const MAX_SPELLED_PERCENT_OF_MIXED: usize = 40;
const MIN_SPELLED_LETTERS: usize = 4;
/// Only so much of a long token is looked at.
const SAMPLE_BYTES: usize = 128;

/// Whether the letters and digits of `text` look drawn at random. Other bytes do not count.
pub(super) fn is_random(text: &str) -> bool {
    let sample = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];

    let mut pairs = 0;
    let mut odd = 0;
    let mut in_order = 0;
    for &[first, second] in sample.array_windows() {
        if !first.is_ascii_alphanumeric() || !second.is_ascii_alphanumeric() {
            continue;
        }
        pairs += 1;
        if second == first || second == first + 1 {
            in_order += 1;
        } else if is_odd_pair(first, second) {
            odd += 1;
        }
    }

    let is_alphabet_or_filler = in_order * 2 > pairs;
    !is_alphabet_or_filler
        && odd > 0
        && odd * 100 >= pairs * MIN_ODD_PERCENT
        && !spells_words(sample)
}

fn is_odd_pair(first: u8, second: u8) -> bool {
    if first.is_ascii_digit() || second.is_ascii_digit() {
        return first.is_ascii_digit() != second.is_ascii_digit();
    }
    if first.is_ascii_lowercase() && second.is_ascii_uppercase() {
        return true;
    }

    let row = COMMON_PAIRS[usize::from(first.to_ascii_lowercase() - b'a')];
    row & (1 << (second.to_ascii_lowercase() - b'a')) == 0
}

/// Whether too much of `bytes` could be words, as in `ID3D11BlendState`.
fn spells_words(bytes: &[u8]) -> bool {
    let continues_word = |first: &u8, second: &u8| {
        first.is_ascii_alphabetic() && second.is_ascii_alphabetic() && !is_odd_pair(*first, *second)
    };

    let mut spelled = 0;
    let mut spelled_in_lower_case = 0;
    for word in bytes.chunk_by(continues_word) {
        if word.len() < MIN_SPELLED_LETTERS {
            continue;
        }
        spelled += word.len();

        let lower_case = word.iter().filter(|byte| byte.is_ascii_lowercase()).count();
        if lower_case + 1 >= MIN_SPELLED_LETTERS {
            spelled_in_lower_case += word.len().min(lower_case + 1);
        }
    }

    let is_mixed = bytes.iter().any(u8::is_ascii_uppercase);
    spelled * 100 > bytes.len() * MAX_SPELLED_PERCENT
        || (is_mixed && spelled_in_lower_case * 100 > bytes.len() * MAX_SPELLED_PERCENT_OF_MIXED)
}

/// Whether `text` is letters alone, and could be a word or a name made of words.
pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphabetic()) && !is_random(text)
}

pub(super) fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub(super) fn has_lower_case(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub(super) fn has_upper_case(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_uppercase())
}

pub(super) fn has_both_cases(text: &str) -> bool {
    has_lower_case(text) && has_upper_case(text)
}

/// The runs of letters and digits in `text`.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric());
    pieces.filter(|run| !run.is_empty())
}

//! What a name such as `DB_PASSWORD_PROD` or `apiKey` says about the value that it labels.

use super::randomness::is_number;
use super::spans::{Span, word_before};
use crate::util::text::is_listed;

/// The kinds of label, from the one that says least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// It often labels other things, so only a long random value is a secret.
    Vague,
    /// It labels what a machine made, so a word is no secret.
    Token,
    /// It labels what a person may have chosen, so even a word can be a secret.
    Password,
}

pub(super) struct LabelWord {
    word: &'static str,
    label: Label,
    /// Whether it also counts as the end of a longer word, as in `PGPASSWORD`.
    is_suffix: bool,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

use Label::{Password, Token, Vague};

#[rustfmt::skip]
pub(super) const LABEL_WORDS: &[LabelWord] = &[
    LabelWord { word: "password", label: Password, is_suffix: true, sample: "PGPASSWORD=«otter»" },
    LabelWord { word: "passwd", label: Password, is_suffix: true, sample: "passwd='«otter»'" },
    LabelWord { word: "passwort", label: Password, is_suffix: true, sample: "Passwort: «ott3r!»" },
    LabelWord { word: "passphrase", label: Password, is_suffix: true,
        sample: "PASSPHRASE='«a b c»'" },
    LabelWord { word: "passcode", label: Password, is_suffix: false, sample: "passcode: «493817»" },
    LabelWord { word: "pass", label: Password, is_suffix: true, sample: "requirepass «otter42»" },
    LabelWord { word: "pwd", label: Password, is_suffix: true, sample: "Uid=sa;Pwd=«otter»;" },
    LabelWord { word: "pw", label: Password, is_suffix: true, sample: "rootpw «otter42»" },
    LabelWord { word: "psk", label: Password, is_suffix: false, sample: "psk=\"«blue otter»\"" },
    LabelWord { word: "masterauth", label: Password, is_suffix: false,
        sample: "masterauth «otter42»" },
    LabelWord { word: "mnemonic", label: Password, is_suffix: false,
        sample: "MNEMONIC='«ox elk ant»'" },
    LabelWord { word: "secret", label: Password, is_suffix: true,
        sample: "JWT_SECRET=«blue-otter»" },
    LabelWord { word: "token", label: Token, is_suffix: true, sample: "authtoken: «{x16}»" },
    LabelWord { word: "apikey", label: Token, is_suffix: true, sample: "?apikey=«{x16}»&q=1" },
    LabelWord { word: "credential", label: Token, is_suffix: false, sample: "credential=«{x16}»" },
    LabelWord { word: "credentials", label: Token, is_suffix: false,
        sample: "credentials: «{x16}»" },
    LabelWord { word: "creds", label: Token, is_suffix: false, sample: "CREDS=«{x16}»" },
    LabelWord { word: "bearer", label: Token, is_suffix: false, sample: "Bearer «{x16}»" },
    LabelWord { word: "pat", label: Token, is_suffix: false, sample: "AZURE_PAT=«{x16}»" },
    LabelWord { word: "pepper", label: Token, is_suffix: false, sample: "PEPPER=«{x16}»" },
    LabelWord { word: "key", label: Vague, is_suffix: true, sample: "?key=«{x32}»" },
    LabelWord { word: "keys", label: Vague, is_suffix: false, sample: "APP_KEYS=«{x32}»" },
    LabelWord { word: "auth", label: Vague, is_suffix: true, sample: "\"auth\": \"«{20}»\"" },
    LabelWord { word: "sig", label: Vague, is_suffix: false, sample: "&sig=«{x32}»" },
    LabelWord { word: "signature", label: Vague, is_suffix: false,
        sample: "&X-Amz-Signature=«{x64}»" },
    LabelWord { word: "cookie", label: Vague, is_suffix: false, sample: "ERLANG_COOKIE=«{20}»" },
    LabelWord { word: "sessid", label: Vague, is_suffix: true, sample: "PHPSESSID=«{x32}»" },
    LabelWord { word: "jsessionid", label: Vague, is_suffix: false, sample: "JSESSIONID=«{x32}»" },
    LabelWord { word: "appid", label: Vague, is_suffix: false, sample: "?appid=«{x32}»" },
    LabelWord { word: "salt", label: Vague, is_suffix: false, sample: "HASH_SALT=«{x32}»" },
];

/// For each letter, one bit for each row whose word has it in that place. Every word of every text
/// is looked up, and these spare most of them any comparison.
const BY_LAST_LETTER: [u64; 26] = rows_by_letter(1);
const BY_LETTER_BEFORE_LAST: [u64; 26] = rows_by_letter(2);

const fn rows_by_letter(place_from_end: usize) -> [u64; 26] {
    let mut rows = [0; 26];
    let mut row = 0;
    while row < LABEL_WORDS.len() {
        let word = LABEL_WORDS[row].word.as_bytes();
        rows[(word[word.len() - place_from_end] - b'a') as usize] |= 1 << row;
        row += 1;
    }
    rows
}

/// Before `key`, these make it a credential.
const SECRET_KEYS: &str = "api access private priv signing sign encryption enc master hmac jwt \
    auth license licence subscription account app application client admin service shared \
    session consumer deploy aes crypto cipher webhook write stream functions root unseal recovery";
/// Before a label word, these make it something that is no secret.
const NOT_SECRET: &str = "public pub publishable site cache sort partition primary foreign \
    idempotency object row host gpg map group lookup dedup routing storage s3 page next \
    continuation pagination cancel cancellation sync resume design color max min num has is no use \
    require show hide reset forgot invalid missing commit method function type";
/// Words that end as a label word does.
const FALSE_ENDINGS: &str = "bypass compass surpass overpass trespass encompass multipass \
    subpass renderpass askpass getpass sshpass htpasswd chpasswd oldpwd monkey turkey hockey \
    donkey hotkey pubkey publickey hostkey sitekey signingkey sortkey cachekey";
/// After a label word, these only say which secret it is.
const QUALIFIERS: &str = "prod production dev development stage staging test qa uat local live \
    sandbox old new current previous next primary secondary backup admin root ro rw read write \
    value val string str text plain plaintext raw base b hex encoded data v confirm confirmation";
/// After a label word, these make the value a fact about the secret.
const PROPERTIES: &str = "file files path dir name names id ids url uri endpoint type kind len \
    length size count hash hashed digest sha arn ref env var header field param prefix suffix \
    pattern regex re policy ttl expiry expires expiration timeout version algorithm alg format \
    stdin label placeholder hint error message prompt command cmd fingerprint address mint \
    storage cache store provider manager";

/// No list of words has a longer one.
const MAX_LISTED_BYTES: usize = 16;
const MAX_NAME_BYTES: usize = 80;

/// What a name says about its value.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub label: Label,
    /// The label word is followed by others, as in `PASSWORD_REPLICA` or `PASSWORD_RULES`.
    pub is_doubtful: bool,
}

/// `None` if the word at `name` labels no secret.
pub(super) fn meaning_of(text: &str, name: Span) -> Option<Meaning> {
    if name.len() > MAX_NAME_BYTES || !has_label_word(&text[name.clone()]) {
        return None;
    }

    let mut meaning: Option<Meaning> = None;
    // In "the api key" and `api.key`, the name has two words.
    let mut previous = word_before(text, name.start, b" .");
    for part in parts(&text[name]) {
        if let Some(label) = label_of(part, previous) {
            // `SECRET_KEY` says as much as `SECRET`.
            let label = meaning.map_or(label, |earlier| label.max(earlier.label));
            meaning = Some(Meaning {
                label,
                is_doubtful: false,
            });
        } else if is_among(PROPERTIES, part) {
            meaning = None;
        } else if let Some(meaning) = &mut meaning {
            meaning.is_doubtful |= !is_number(part) && !is_among(QUALIFIERS, part);
        }
        previous = part;
    }
    meaning
}

fn label_of(part: &str, previous: &str) -> Option<Label> {
    let found = label_word(part.as_bytes())?;

    let joined = &part[..part.len() - found.word.len()];
    if !joined.is_empty() && is_among(FALSE_ENDINGS, part) {
        return None;
    }

    let qualifier = if joined.is_empty() { previous } else { joined };
    let is_key = found.word.starts_with("key");
    if is_key && (is_among(SECRET_KEYS, qualifier) || qualifier.eq_ignore_ascii_case("secret")) {
        return Some(Token);
    }
    // In a chart's settings, `existingSecret` is the name of one.
    if qualifier.eq_ignore_ascii_case("existing") && found.word == "secret" {
        return None;
    }
    if found.label != Password && is_among(NOT_SECRET, qualifier) {
        return None;
    }
    Some(found.label)
}

pub(super) fn is_label_word(word: &str) -> bool {
    label_word(word.as_bytes()).is_some()
}

fn has_label_word(name: &str) -> bool {
    let mut parts = name.as_bytes().chunk_by(is_same_part);
    parts.any(|part| label_word(part).is_some())
}

fn label_word(part: &[u8]) -> Option<&'static LabelWord> {
    let [.., first, second] = part else {
        return None;
    };
    let first = first.to_ascii_lowercase().wrapping_sub(b'a');
    let second = second.to_ascii_lowercase().wrapping_sub(b'a');
    let mut rows =
        BY_LETTER_BEFORE_LAST.get(usize::from(first))? & BY_LAST_LETTER.get(usize::from(second))?;

    while rows != 0 {
        let label = &LABEL_WORDS[rows.trailing_zeros() as usize];
        if let Some(start) = part.len().checked_sub(label.word.len())
            && (start == 0 || label.is_suffix)
            && part[start..].eq_ignore_ascii_case(label.word.as_bytes())
        {
            return Some(label);
        }
        rows &= rows - 1;
    }
    None
}

/// Whether the space-separated, lower-case `words` include `word` in any case.
pub(super) fn is_among(words: &str, word: &str) -> bool {
    let mut buffer = [0; MAX_LISTED_BYTES];
    let Some(lower_case) = buffer.get_mut(..word.len()) else {
        return false;
    };
    lower_case.copy_from_slice(word.as_bytes());
    lower_case.make_ascii_lowercase();

    // The search for a substring is much faster than the split, and mostly settles it.
    str::from_utf8(lower_case).is_ok_and(|word| words.contains(word) && is_listed(words, word))
}

/// The words and numbers of a name in any style: `dbPassword2` has `db`, `Password` and `2`.
pub(super) fn parts(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    let chunks = name.as_bytes().chunk_by(is_same_part);
    chunks
        .filter(|chunk| chunk[0].is_ascii_alphanumeric())
        .filter_map(|chunk| str::from_utf8(chunk).ok())
}

fn is_same_part(first: &u8, second: &u8) -> bool {
    match first {
        b'a'..=b'z' => second.is_ascii_lowercase(),
        b'A'..=b'Z' => second.is_ascii_alphabetic(),
        b'0'..=b'9' => second.is_ascii_digit(),
        _ => false,
    }
}

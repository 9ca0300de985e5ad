//! Checks the sample beside each pattern, the lines of `samples.txt`, and the labelled sets.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::*;
use crate::util::{disk, fingerprint};

const HEX_DIGITS: &[u8] = b"0123456789abcdef";
const LETTERS_AND_DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// So much of a secret in one piece counts as a leak.
const LEAKED_CHARACTERS: usize = 8;

/// The same `length` characters for the same `seed`.
fn random(alphabet: &[u8], length: usize, seed: &str) -> String {
    let draw = |index: usize| alphabet[fingerprint(&(seed, index)) as usize % alphabet.len()];
    (0..length).map(draw).map(char::from).collect()
}

/// Fills in each `{24}` and `{x24}`, so that no scanner takes a sample for a leak.
fn expand(sample: &str) -> String {
    let mut pieces = sample.split('{');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('}').unwrap_or_default();
        let alphabet = if inside.starts_with('x') {
            HEX_DIGITS
        } else {
            LETTERS_AND_DIGITS
        };
        match inside.trim_start_matches('x').parse() {
            Ok(length) => text += &(random(alphabet, length, &text) + rest),
            Err(_) => text += &format!("{{{piece}"),
        }
    }
    text
}

/// A text, and the part of it that is secret. The sets split both into parts, for scanners' sake.
#[derive(Deserialize)]
struct Case {
    text: Vec<String>,
    secret: Option<Vec<String>>,
}

impl Case {
    fn from_sample(sample: &str) -> Self {
        let text: Vec<String> = expand(sample).split(['«', '»']).map(String::from).collect();
        let secret = text.get(1).map(|secret| vec![secret.clone()]);
        Self { text, secret }
    }

    /// What redaction made of the text, if that is wrong.
    fn fault(&self) -> Option<String> {
        let text = self.text.concat();
        let clean = redact(&text);
        let is_wrong = match &self.secret {
            Some(secret) => leaks(&text, &secret.concat(), &clean),
            None => clean != text,
        };
        is_wrong.then(|| format!("{text:?} became {clean:?}"))
    }
}

fn leaks(text: &str, secret: &str, clean: &str) -> bool {
    let surroundings = text.replacen(secret, "", 1);
    let characters: Vec<char> = secret.chars().collect();
    let mut pieces = characters
        .windows(LEAKED_CHARACTERS.min(characters.len()))
        .map(String::from_iter);
    clean == text || pieces.any(|piece| clean.contains(&piece) && !surroundings.contains(&piece))
}

/// Asserts that each sample loses what is in `«»`, and nothing else.
#[track_caller]
fn assert_exact<'a>(samples: impl IntoIterator<Item = &'a str>) {
    let mut faults = Vec::new();
    for sample in samples {
        let mut parts = Case::from_sample(sample).text;
        let text = parts.concat();
        for secret in parts.iter_mut().skip(1).step_by(2) {
            *secret = MARK.into();
        }
        if redact(&text) != parts.concat() {
            faults.push(format!("{text:?} became {:?}", redact(&text)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_token_is_known_by_its_prefix_alone() {
    for shape in tokens::TOKENS {
        let token = expand(shape.sample);
        let first_word = next_word(&token, 0).unwrap();
        assert_eq!(
            tokens::known_token(&token, first_word),
            Some(0..token.len()),
            "{token}"
        );
        assert_eq!(redact(&format!("a\\n{token}.")), "a\\n[redacted].");
    }
}

#[test]
fn each_pattern_does_what_its_sample_shows() {
    assert_exact(names::LABEL_WORDS.iter().map(|row| row.sample));
    assert_exact(commands::OPTIONS.iter().map(|row| row.sample));
    assert_exact(commands::READERS.iter().map(|row| row.sample));
    assert_exact(http::SECRET_URLS.iter().map(|row| row.sample));
    assert_exact(unlabelled::PUBLIC_STARTS.iter().map(|row| row.sample));
    assert_exact(unlabelled::PUBLIC_AFTER.iter().map(|row| row.sample));
}

#[test]
fn the_samples_lose_their_secrets_and_look_alikes_stay_whole() {
    let mut faults = Vec::new();
    for line in include_str!("samples.txt").lines() {
        let case = Case::from_sample(&line.replace("\\n", "\n"));
        if !line.starts_with("# ")
            && let Some(fault) = case.fault()
        {
            faults.push(fault);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_sample_that_is_cut_anywhere_is_no_trouble() {
    for line in include_str!("samples.txt").lines() {
        let text = Case::from_sample(line).text.concat();
        for (cut, _) in text.char_indices() {
            let start = &text[..cut];
            let clean = redact(start);
            assert!(clean == start || clean.contains(MARK), "{clean}");
        }
    }
}

#[test]
fn the_text_around_a_secret_stays() {
    assert_exact([
        "AWS_SECRET_ACCESS_KEY=«/{39}» aws s3 ls",
        "DB_PASSWORD=«ab,rest» run",
        "DB_PASSWORD='«$ecret»' run",
        "PASSWORD='«two words»' run",
        "password: «Correcthorse»\r\nuser: bob",
        "{\\\"client_secret\\\":\\\"«{36}»\\\"}",
        "-H 'Cookie: «a=b; sid=c»' x",
        "-H 'Authorization: Bearer «{300}»' x",
        "postgres://app:«p@ss»@db/x and postgres://u:«p/x»@host/db",
        "https://«{x26}»@host",
        "?access_token=«{x32}»&page=2",
        "the password for «ghp_{36}» is «otter94@turnip», thanks",
        "«{32}» {x40} src/main.rs «{32}».",
    ]);
}

#[test]
fn a_private_key_goes_whole_and_its_header_alone_takes_nothing() {
    let samples = [
        "a «BEGIN\n{64}\n{64}\n{6}\nEND» b",
        "a «BEGIN\nshort\nEND» b",
        "«BEGIN\\n{64}\\n{10}==\\nEND»\\n\", next",
        "«BEGIN\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,{x32}\r\n\r\n{64}\r\nEND»",
        "«-BEGIN\n-{64}\n-{20}/{43}\n-END»\n+gone",
        "«BEGIN\n     2\t{64}\n     3\t{64}\n     4\tEND»",
        "«BEGIN\n{64}\n{64}»\nwas cut off here. Why does it not load?",
        "«BEGIN\nMIIE»\n\nplease look",
        "Files that start with BEGIN must be rejected. Add a test in src/upload/validation.rs.",
        "BEGIN\nis what I see, and END\nis missing",
        "-----BEGIN CERTIFICATE-----\n{64}\n{64}\n-----END CERTIFICATE-----\n«{32}»",
    ];
    let with_markers = |sample: &str| {
        if sample.contains("CERTIFICATE") {
            return sample.to_owned();
        }
        let marker = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
        sample
            .replace("BEGIN", &marker("BEGIN"))
            .replace("END", &marker("END"))
    };
    assert_exact(samples.map(with_markers).iter().map(String::as_str));
}

#[test]
fn nearly_every_random_token_is_found_without_a_label() {
    const TRIES: usize = 1_000;
    let base64 = [LETTERS_AND_DIGITS, b"+/"].concat();
    let base64_for_urls = [LETTERS_AND_DIGITS, b"-_"].concat();

    for alphabet in [
        LETTERS_AND_DIGITS,
        &LETTERS_AND_DIGITS[..36],
        &base64,
        &base64_for_urls,
    ] {
        let is_missed = |seed: &usize| {
            let token = random(alphabet, 40, &seed.to_string());
            Case::from_sample(&format!("try «{token}» now"))
                .fault()
                .is_some()
        };
        let missed = (0..TRIES).filter(is_missed).count();
        assert!(
            missed * 100 <= TRIES,
            "{missed} of {}",
            String::from_utf8_lossy(alphabet)
        );
    }
}

#[derive(Debug, Default)]
struct Totals {
    secrets: usize,
    caught: usize,
    look_alikes: usize,
    garbled: usize,
}

impl Totals {
    fn add(&mut self, case: &Case) {
        let is_wrong = case.fault().is_some();
        if case.secret.is_some() {
            self.secrets += 1;
            self.caught += usize::from(!is_wrong);
        } else {
            self.look_alikes += 1;
            self.garbled += usize::from(is_wrong);
        }
    }
}

#[test]
fn the_model_labelled_sets_are_95_percent_caught_and_at_most_2_percent_garbled() {
    let mut files =
        disk::list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/redaction"));
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    });

    let mut all = Totals::default();
    for path in files {
        let mut of_file = Totals::default();
        for line in std::fs::read_to_string(&path).unwrap().lines() {
            let case: Case = serde_json::from_str(line).unwrap();
            of_file.add(&case);
            all.add(&case);
        }
        println!("{}: {of_file:?}", path.file_name().unwrap().display());
    }

    assert!(all.secrets >= 100 && all.look_alikes >= 100, "{all:?}");
    assert!(all.caught * 100 >= all.secrets * 95, "{all:?}");
    assert!(all.garbled * 100 <= all.look_alikes * 2, "{all:?}");
}

#[test]
fn no_repeated_piece_makes_the_time_grow_faster_than_the_text() {
    const SHORT_BYTES: usize = 3_000;
    const GROWTH: usize = 16;
    let time = |text: &str| -> Duration {
        let once = |_| {
            let began = Instant::now();
            redact(text);
            began.elapsed()
        };
        (0..2).map(once).min().unwrap()
    };

    for piece in [
        "token=",
        "password ",
        "a://",
        "-",
        "{12}/",
        "{12}.",
        "sha512-{12}/",
        "{12}-x+",
        "Cookie: ",
        "-----BEGIN PRIVATE KEY-----",
        "-----BEGIN A-----{64}\n",
        "mysql -p ",
        "echo \"",
        "ab12!x ",
    ] {
        let piece = expand(piece);
        let short = piece.repeat(SHORT_BYTES / piece.len());
        let allowed = time(&short) * 5 * GROWTH as u32;
        assert!(time(&short.repeat(GROWTH)) < allowed, "{piece}");
    }
}

/// Pieces that begin, end or confuse each of the patterns.
const PIECES: &str = "(token|password|API_KEY|key|value|is|-p|-u|mysql |curl |echo |Bearer|Cookie|\
    Authorization|://|@|[=:\"'`*/.,|<>(){}$%& \\\\\né密。]|\
    -----BEGIN| PRIVATE KEY-----|-----END |x1|\
    Ott3r#9x|q7Zk2Xw9Lp4Vb8Nc5Rt1Ym){0,14}";

proptest::proptest! {
    #![proptest_config(crate::seeded(2_000))]
    #[test]
    fn no_surroundings_let_a_token_through(earlier in PIECES, later in PIECES) {
        let body = expand("{36}");
        let text = format!("{earlier} ghp_{body} {later}");
        let clean = redact(&text);
        assert!(!clean.contains(&body[..8]) && !clean.contains(&body[28..]), "{clean}");
    }
}

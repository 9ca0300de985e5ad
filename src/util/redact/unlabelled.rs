//! Long random tokens, which are secrets wherever they stand unless they are known to be public.

use super::names::{is_among, parts};
use super::pem;
use super::randomness::{
    has_both_cases, has_digit, has_upper_case, is_hex, is_random, is_word, runs,
};
use super::spans::{
    MAX_VALUE_BYTES, Span, UNLIMITED, before, is_base64_byte, is_word_byte, run_end, run_start,
    word_before,
};

/// A random run of letters and digits is a token from this length on.
const MIN_RUN_BYTES: usize = 20;
/// In Base64, signs break the runs. Such a token is longer, and has at least one fair run.
const MIN_BROKEN_BYTES: usize = 24;
pub(super) const MIN_FAIR_RUN_BYTES: usize = 10;
const MIN_DIRECTORY_BYTES: usize = 3;
const MIN_NAME_BYTES: usize = 5;

/// The signs of Base64, of signed tokens and of URL encoding.
const JOINERS: [char; 5] = ['+', '/', '.', '~', '%'];

/// Something random that is no secret, known by the text that it begins with or follows.
pub(super) struct PublicShape {
    mark: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

#[rustfmt::skip]
pub(super) const PUBLIC_STARTS: &[PublicShape] = &[
    PublicShape { mark: "sha1-", sample: "integrity sha1-{27}=" },
    PublicShape { mark: "sha256-", sample: "script-src 'sha256-{43}='" },
    PublicShape { mark: "sha384-", sample: "sha384-{30}/{33}" },
    PublicShape { mark: "sha512-", sample: "sha512-{40}+{45}==" },
    PublicShape { mark: "nonce-", sample: "script-src 'nonce-{24}'" },
    PublicShape { mark: "AAAAB3Nza", sample: "ssh-rsa AAAAB3Nza{90}/{90} bob@host" },
    PublicShape { mark: "AAAAC3Nza", sample: "ssh-ed25519 AAAAC3Nza{59}" },
    PublicShape { mark: "AAAAE2Vj", sample: "ecdsa-sha2-nistp256 AAAAE2Vj{90}" },
    PublicShape { mark: "age1", sample: "age -r age1{58}" },
    PublicShape { mark: "pk_", sample: "Stripe('pk_live_{24}')" },
    PublicShape { mark: "_ZN", sample: "_ZN{40}" },
    PublicShape { mark: "__ZN", sample: "__ZN{40}" },
    PublicShape { mark: "_RN", sample: "_RNvCs{30}" },
    PublicShape { mark: "bafy", sample: "ipfs get bafy{55}" },
    PublicShape { mark: "bc1q", sample: "send to bc1q{38}" },
    PublicShape { mark: "iVBORw0KGgo", sample: "iVBORw0KGgo{90}" },
];

#[rustfmt::skip]
pub(super) const PUBLIC_AFTER: &[PublicShape] = &[
    PublicShape { mark: "base64,", sample: "data:font/woff2;base64,{90}" },
    PublicShape { mark: "h1:", sample: "example.com/a v1.0.0 h1:{43}=" },
    PublicShape { mark: "\\", sample: "C:\\Temp\\{24}" },
];

/// The first word of an id, as in `call_…`. The hosts' ids must stay whole for `restore`.
const ID_PREFIXES: &str = "call toolu srvtoolu tooluse msg req resp rs fc ctc ws chatcmpl cmpl run \
    thread asst file batch ftjob org proj user usr acct cus sub si pi pm ch in evt price prod txn \
    seti cs dpl prj team job task session";
/// The last word of a label whose value is public.
const PUBLIC_LABELS: &str = "id ids uid uuid guid ulid cuid cid oid sid hash sha md checksum sum \
    digest integrity etag fingerprint thumbprint nonce cursor after before revision rev version \
    commit request trace address addr boundary alphabet chars charset pubkey kid challenge \
    verification accept mac";
/// In a URL, an id follows these.
const ID_DIRECTORIES: &str = "d e folders file files design board document track album playlist \
    artist episode channel c list ipfs address tx u user users item items status p share s chat \
    thread";

pub(super) enum Verdict {
    Secret(Span),
    /// Nothing before this position needs to be judged again.
    PublicUpTo(usize),
    Ordinary,
}

/// Judges the token that `word` is part of.
pub(super) fn judge(text: &str, word: Span) -> Verdict {
    if word.len() < MIN_FAIR_RUN_BYTES {
        return Verdict::Ordinary;
    }
    if let Some(end) = pem::public_block_end(text, word.clone()) {
        return Verdict::PublicUpTo(end);
    }

    let is_joined = text[..word.start].ends_with(JOINERS) || text[word.end..].starts_with(JOINERS);
    if word.len() < MIN_RUN_BYTES && !is_joined {
        return Verdict::Ordinary;
    }

    let is_fair_run = |run: &str| run.len() >= MIN_FAIR_RUN_BYTES && is_random(run) && !is_hex(run);
    if !runs(&text[word.clone()]).any(is_fair_run) {
        return Verdict::Ordinary;
    }

    let token = base64_around(text, word.clone()).unwrap_or_else(|| token_around(text, word));
    if is_token(&text[token.clone()]) && !is_public(text, token.clone()) {
        Verdict::Secret(token)
    } else {
        Verdict::PublicUpTo(token.end)
    }
}

/// The Base64 that `word` is part of. Its slashes are not those of a path.
fn base64_around(text: &str, word: Span) -> Option<Span> {
    let start = run_start(text, word.start, MAX_VALUE_BYTES, is_base64_byte);
    let sample = &text[start..run_end(text, start, 2 * MAX_VALUE_BYTES, is_base64_byte)];
    let is_cut = text[..start].ends_with(['.', '-', '_', '~', '\\'])
        || sample.starts_with("//")
        || start + sample.len() < word.end;
    let has_directory = sample.split('/').any(is_directory_name);
    if is_cut || has_directory || !has_both_cases(sample) || !is_random(sample) {
        return None;
    }

    let end = run_end(text, word.end, UNLIMITED, is_base64_byte);
    let goes_on = text[end..].starts_with(['-', '_', '~', '%', '.']);
    if goes_on && !text[end..].starts_with(". ") {
        return None;
    }
    Some(start..with_padding(text, end))
}

fn is_directory_name(piece: &str) -> bool {
    piece.len() >= MIN_DIRECTORY_BYTES && !has_upper_case(piece) && is_word(piece)
}

fn with_padding(text: &str, end: usize) -> usize {
    run_end(text, end, "==".len(), |byte| byte == b'=')
}

/// `word`, with the pieces that `JOINERS` join to it.
fn token_around(text: &str, word: Span) -> Span {
    let bytes = text.as_bytes();
    let is_joiner = |byte: u8| JOINERS.contains(&char::from(byte));

    let mut start = word.start;
    while start > 0 && word.start - start < MAX_VALUE_BYTES && is_joiner(bytes[start - 1]) {
        let piece_start = run_start(text, start - 1, MAX_VALUE_BYTES, is_word_byte);
        let piece = &text[piece_start..start - 1];
        let follows_scheme = piece.is_empty() && text[..piece_start].ends_with(':');
        if follows_scheme || !is_piece(piece, bytes[start - 1]) {
            break;
        }
        start = piece_start;
    }

    let mut end = word.end;
    while end < bytes.len() && is_joiner(bytes[end]) {
        let piece_end = run_end(text, end + 1, UNLIMITED, is_word_byte);
        if !is_piece(&text[end + 1..piece_end], bytes[end]) {
            break;
        }
        end = piece_end;
    }
    start..with_padding(text, end)
}

/// Whether `piece` goes on a token. A directory, an extension or a host's name ends it.
fn is_piece(piece: &str, joiner: u8) -> bool {
    let is_name = piece.len() >= MIN_NAME_BYTES && runs(piece).all(is_word);
    match joiner {
        b'/' if has_upper_case(piece) => !is_name,
        // `v2` and `tmp` are directories.
        b'/' => {
            !piece.starts_with(|c: char| c.is_ascii_lowercase()) && piece.len() < MIN_NAME_BYTES
        }
        b'.' => has_both_cases(piece) && !is_name,
        _ => true,
    }
}

fn is_token(token: &str) -> bool {
    let is_long_run =
        |run: &str| run.len() >= MIN_RUN_BYTES && is_random(run) && !is_hash_or_id(run);
    if runs(token).any(is_long_run) {
        return true;
    }
    token.len() >= MIN_BROKEN_BYTES
        && has_both_cases(token)
        && is_random(token)
        && !runs(token).any(is_hash_or_id)
}

/// Hex with at most a short tag, such as `0x…` or `AC…`, or else a ULID, a CUID or an IPFS id.
fn is_hash_or_id(run: &str) -> bool {
    const MAX_TAG_BYTES: usize = 4;
    if run.len() < MIN_RUN_BYTES {
        return false;
    }

    let untagged = run[MAX_TAG_BYTES..]
        .trim_end_matches("u128")
        .trim_end_matches("u64");
    let is_one_case = !has_both_cases(run);
    let is_ulid = run.len() == 26 && run.starts_with('0') && is_one_case;
    let is_cuid = run.len() == 25 && run.starts_with('c') && is_one_case && has_digit(run);
    let is_ipfs_id = run.len() == 46 && run.starts_with("Qm");
    is_hex(untagged) || is_ulid || is_cuid || is_ipfs_id
}

fn is_public(text: &str, token: Span) -> bool {
    let value = &text[token.clone()];
    let earlier = before(text, token.start, MAX_VALUE_BYTES);
    let later = &text[token.end..];

    let has_id_prefix = value
        .split_once(['_', '-'])
        .is_some_and(|(prefix, rest)| is_among(ID_PREFIXES, prefix) && !rest.contains("secret"));
    let is_file_or_host =
        later.starts_with('.') && later[1..].starts_with(|c: char| c.is_ascii_lowercase());

    let is_function = later.starts_with('(');

    has_id_prefix
        || is_function
        || is_file_or_host
        || has_public_start(value)
        || PUBLIC_AFTER
            .iter()
            .any(|shape| earlier.ends_with(shape.mark))
        || has_public_label(text, token.start)
        || is_in_path(earlier, later)
}

pub(super) fn has_public_start(value: &str) -> bool {
    PUBLIC_STARTS
        .iter()
        .any(|shape| value.starts_with(shape.mark))
}

fn has_public_label(text: &str, start: usize) -> bool {
    let label = word_before(text, start, b" \\\"'`:=([<");
    let mut words = parts(label).rev().filter(|part| !has_digit(part));
    let last = words.next().unwrap_or_default();
    let before_last = words.next().unwrap_or_default();

    // The id of a web session is as good as its password.
    if is_among("session sess", before_last) && text[..start].ends_with('=') {
        return false;
    }
    let is_public_key = is_among("public pub publishable site idempotency page", before_last)
        || before(text, start, MAX_VALUE_BYTES)
            .trim_end_matches([' ', ':'])
            .ends_with("ublic key");
    is_public_key || is_among(PUBLIC_LABELS, last)
}

/// Whether the token names a file or a directory, or is a document's id in a URL.
fn is_in_path(earlier: &str, later: &str) -> bool {
    let start_of_word = earlier
        .rsplit([' ', '\n', '"', '\'', '=', '('])
        .next()
        .unwrap_or_default();
    let Some(directories) = start_of_word.strip_suffix('/') else {
        return later.starts_with('/')
            || start_of_word.ends_with('.') && start_of_word.contains('/');
    };
    if !directories.contains("://") {
        return true;
    }
    is_among(
        ID_DIRECTORIES,
        directories.rsplit('/').next().unwrap_or_default(),
    )
}

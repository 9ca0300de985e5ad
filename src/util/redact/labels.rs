//! Secrets that follow a label, as in `password=…`. The label and the value are judged together.

use super::names::{Label, Meaning, is_among, meaning_of, parts};
use super::randomness::{has_digit, has_lower_case, is_hex, is_number, is_uuid, runs};
use super::spans::{MAX_VALUE_BYTES, Span, after, is_quoted, whole_secret};
use super::ties::{Candidate, Site, Tie};
use super::unlabelled::has_public_start;
use super::values::{Likeness, is_code, is_generated, is_stand_in, password_likeness};

/// A quoted value with one of these words is a message, and no passphrase.
const MESSAGE_WORDS: &str = "password passphrase secret token must the is are not please \
    required invalid to of for be new confirm de";

/// The least length of a secret. The less else there is to tell it by, the longer it must be.
const MIN_CHOSEN_BYTES: usize = 4;
const MIN_LITERAL_TOKEN_BYTES: usize = 6;
const MIN_WORD_BYTES: usize = 8;
const MIN_TOKEN_BYTES: usize = 10;
const MIN_ADJACENT_TOKEN_BYTES: usize = 12;
const MIN_UNBROKEN_BYTES: usize = 14;
const MIN_DISTANT_TOKEN_BYTES: usize = 16;
const MIN_VAGUE_BYTES: usize = 20;

const COMMIT_ID_BYTES: usize = 40;

pub(super) fn labelled_value(text: &str, name: Span) -> Option<Span> {
    let meaning = meaning_of(text, name.clone())?;
    let labelled = Labelled {
        site: Site { text, name },
        meaning,
    };

    let secret = labelled.site.find(|candidate| labelled.judge(candidate))?;
    Some(whole_secret(text, secret))
}

struct Labelled<'a> {
    site: Site<'a>,
    meaning: Meaning,
}

impl Labelled<'_> {
    /// The secret in `candidate`, if it holds one.
    fn judge(&self, candidate: Candidate) -> Option<Span> {
        let Candidate { value, tie } = candidate;
        let span = without_decoration(self.site.text, value);
        let value = &self.site.text[span.clone()];

        // In single quotes, a shell expands nothing.
        let is_verbatim = self.site.text[..span.start].ends_with("='")
            && value.starts_with('$')
            && has_lower_case(value)
            && !value.contains(['{', '(']);
        let may_be_code =
            !is_quoted(self.site.text, &span) && (tie < Tie::Literal || value.contains('('));
        if value.len() < MIN_CHOSEN_BYTES
            || (is_stand_in(value) && !is_verbatim)
            || (may_be_code && is_code(value))
            || has_public_start(value)
        {
            return None;
        }

        if self.meaning.is_doubtful && tie < Tie::Field {
            return None;
        }

        let tie = if self.meaning.is_doubtful {
            Tie::Distant
        } else {
            tie
        };
        let is_secret = match self.meaning.label {
            Label::Vague => self.is_key_material(value, tie),
            // An option is never followed by code or prose.
            Label::Token if tie == Tie::Field && self.site.name().starts_with("--") => {
                is_token(value, Tie::Literal)
            }
            Label::Token => is_token(value, tie),
            Label::Password => self.is_password(value, tie) || is_token(value, tie),
        };
        is_secret.then_some(span)
    }

    fn is_key_material(&self, value: &str, tie: Tie) -> bool {
        // `STRIPE_KEY=…` and `?key=…` say more than the `key` of a map does.
        let is_setting = !has_lower_case(self.site.name()) && self.site.name().contains('_');
        let is_parameter = self.site.text[..self.site.name.start].ends_with(['?', '&']);
        if (is_setting || is_parameter) && tie == Tie::Literal {
            // `BASIC_AUTH=user:password`.
            let password = value.split_once(':').map_or("", |(_, password)| password);
            let is_login = self.site.name().ends_with("AUTH")
                && !password.is_empty()
                && !is_stand_in(password);
            return is_login
                || is_generated(value, MIN_DISTANT_TOKEN_BYTES)
                || password_likeness(value) == Likeness::Likely;
        }

        // Outside a URL, a signature only proves who wrote something.
        if self.site.name().to_ascii_lowercase().contains("signature") {
            return false;
        }

        let has_long_run = runs(value).any(|run| is_generated(run, MIN_VAGUE_BYTES));
        let is_base64 = value.ends_with('=') && is_generated(value, MIN_DISTANT_TOKEN_BYTES);
        let is_one_token = !value.contains([':', '.', '-', '_']);
        tie > Tie::Distant && (has_long_run || is_base64) && is_one_token && !is_commit_id(value)
    }

    fn is_password(&self, value: &str, tie: Tie) -> bool {
        let likeness = password_likeness(value);
        // Tests pass, a shell has `PWD`, and Kubernetes gives each `secret` a name.
        let is_ambiguous = is_among("pass secret", self.site.name().trim_start_matches('-'))
            || self.site.name() == "PWD";
        let names_itself = parts(value).any(|part| is_among(MESSAGE_WORDS, part));

        match tie {
            Tie::Distant | Tie::Adjacent if is_among("pass passwd", self.site.name()) => {
                likeness == Likeness::Likely
            }
            Tie::Distant | Tie::Adjacent => likeness >= Likeness::Possible,
            _ if likeness >= Likeness::Possible => true,
            Tie::Literal if value.contains(' ') => {
                !is_ambiguous && !names_itself && value.is_ascii()
            }
            // In `PASSWORD=…`, whatever follows is the value.
            Tie::Literal if !has_lower_case(self.site.name()) => {
                !(is_ambiguous && is_number(value))
            }
            Tie::Literal if is_ambiguous => false,
            Tie::Literal => {
                // `current-password` names a field, and `errors.password.short` a message.
                let is_name = parts(value).count() <= 2 || value.contains('.');
                !(names_itself && is_name) || has_digit(value)
            }
            Tie::Field => {
                let is_pin = is_number(value) && value.len() > MIN_CHOSEN_BYTES;
                let has_signs = has_digit(value) && value.contains(|c: char| !c.is_alphanumeric());
                let is_word =
                    value.len() >= MIN_WORD_BYTES && !names_itself && self.ends_line(value);
                !is_ambiguous && (is_pin || has_signs || is_word)
            }
        }
    }

    /// Whether a bare word ends its line as a setting's value does, and not as code or prose.
    fn ends_line(&self, value: &str) -> bool {
        let line = after(self.site.text, self.site.name.end, MAX_VALUE_BYTES)
            .lines()
            .next();
        let line = line.unwrap_or_default().trim_end();
        let is_camel_case = parts(value).count() > 1 && !value.contains('-');
        self.site.name().starts_with("--")
            || (line.ends_with(value) && !is_camel_case && value.is_ascii())
    }
}

fn is_token(value: &str, tie: Tie) -> bool {
    let has_generated_run = |min_bytes| runs(value).any(|run| is_generated(run, min_bytes));
    let likeness = password_likeness(value);

    match tie {
        // "The token bug was fixed in 69f606e…" speaks of a commit.
        Tie::Distant => has_generated_run(MIN_DISTANT_TOKEN_BYTES) && !is_commit_id(value),
        _ if likeness == Likeness::Likely || is_uuid(value) => true,
        Tie::Adjacent => has_generated_run(MIN_ADJACENT_TOKEN_BYTES),
        Tie::Field => is_generated(value, MIN_TOKEN_BYTES),
        Tie::Literal => {
            let is_long = value.len() >= MIN_VAGUE_BYTES && !value.contains(' ');
            // Few single words are as long as `supersecretvalue`.
            let is_unbroken = value.len() >= MIN_UNBROKEN_BYTES && parts(value).eq([value]);
            likeness == Likeness::Possible
                || is_generated(value, MIN_LITERAL_TOKEN_BYTES)
                || is_unbroken
                || (is_long && has_digit(value))
        }
    }
}

fn is_commit_id(value: &str) -> bool {
    value.len() == COMMIT_ID_BYTES && is_hex(value)
}

/// The secret within `**…**`, `${NAME:-…}`, `base64:…` or `pass:…`.
fn without_decoration(text: &str, span: Span) -> Span {
    let value = &text[span.clone()];
    if let Some(inner) = value.strip_prefix("**")
        && let Some(inner) = inner.strip_suffix("**")
    {
        return span.start + "**".len()..span.start + "**".len() + inner.len();
    }
    if value.starts_with("${")
        && let Some((_, default)) = value.split_once(':')
        && let Some(default) = default.trim_start_matches(['-', '=']).strip_suffix('}')
        && !default.starts_with('?')
    {
        let end = span.end - "}".len();
        return end - default.len()..end;
    }

    for prefix in ["base64:", "pass:"] {
        if value.starts_with(prefix) {
            return span.start + prefix.len()..span.end;
        }
    }
    span
}

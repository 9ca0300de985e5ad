//! What the index keeps of an item, and how text is cut into searchable words.

use std::borrow::Cow;

use crate::host::transcript::{Item, ItemKind};
use crate::ledger::Outcome;
use crate::util::redact::redact;
use crate::util::terms::is_cjk;
use crate::util::text::shorten_middle;

const MAX_TALK_BYTES: usize = 256 << 10;
const MAX_CALL_BYTES: usize = 2_000;
const FAILURE_BYTES: usize = 2_000;
const OUTPUT_BYTES: usize = 300;
/// Redaction sees this much more than is kept, so that a cut cannot hide what marks a secret.
const MARGIN_BYTES: usize = 1_000;

/// The start and the end of `output`, redacted.
pub fn of_output(output: &str, max_bytes: usize) -> String {
    // A private key can be longer than the margin, and is recognised only by its first line.
    let has_key = memchr::memmem::find(output.as_bytes(), b"PRIVATE KEY").is_some();
    let wide = if has_key {
        output.into()
    } else {
        shorten_middle(output, max_bytes + 2 * MARGIN_BYTES)
    };
    shorten_middle(redact(&wide).trim(), max_bytes)
}

/// The item's text, and a sample of its output: more of a failure's.
pub fn of_item(item: &Item) -> String {
    if item.kind.is_talk() {
        return shorten_middle(&item.text, MAX_TALK_BYTES);
    }

    // The output of hookledger's own commands would come back as an answer to later searches.
    let text = shorten_middle(&item.text, MAX_CALL_BYTES);
    let is_own_command = item.kind == ItemKind::Command && text.starts_with("hookledger ");
    if item.output.is_empty() || is_own_command {
        return text;
    }

    let max_bytes = if item.outcome == Outcome::Failed {
        FAILURE_BYTES
    } else {
        OUTPUT_BYTES
    };
    format!("{text}\n{}", of_output(&item.output, max_bytes))
}

/// Makes each CJK character a word, so that any run of them is found as a phrase.
pub fn spaced(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(is_cjk) {
        return text.into();
    }

    let mut spaced = String::with_capacity(text.len());
    for c in text.chars() {
        if is_cjk(c) {
            spaced.extend([' ', c, ' ']);
        } else {
            spaced.push(c);
        }
    }
    spaced.into()
}

//! Puts someone's text into a Markdown document so that it stays text.
//!
//! Lists, emphasis, code and links to the web keep their form. Whatever could pass for the
//! document's own structure, run in a viewer, load from the network, or hide text is escaped.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::fence::Fence;
use super::text::{escape_controls, one_line};

/// Other viewers than CommonMark's do not take `\<` for an escape.
const LESS_THAN: &str = "&lt;";
const SAFE_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// An escape can uncover more to escape. After this many rounds, all the text is shown as code.
const MAX_ROUNDS: usize = 8;
/// Viewers with and without tables disagree on where a code span ends.
const DIALECTS: [Options; 2] = [Options::empty(), Options::ENABLE_TABLES];

/// `text` as paragraphs, which leave whatever follows them as it is.
pub fn block(text: &str) -> String {
    // Only a carriage return that ends no line is a control character.
    let lines: Vec<_> = text
        .split("\r\n")
        .map(|line| escape_controls(line, "\n\t"))
        .collect();
    let text = lines.join("\r\n");

    match escaped(&text) {
        Some(escaped) => with_fence_closed(escaped),
        None => fenced("text", &text),
    }
}

/// `text` as the rest of a line, such as a heading.
pub fn line(text: &str) -> String {
    // After a word, the text cannot begin a block.
    const WORD: &str = "a ";

    let text = one_line(text, usize::MAX);
    match escaped(&format!("{WORD}{text}")) {
        Some(escaped) => escaped[WORD.len()..].to_owned(),
        None => code(&text),
    }
}

/// `text` as code within a line.
pub fn code(text: &str) -> String {
    let text = escape_controls(text, "");
    let marks = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{marks}{padding}{text}{padding}{marks}")
}

/// `text` as a block of code, which nothing in it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// A line that was escaped here, as it was written.
pub fn unescape(line: &str) -> String {
    let line = match line.strip_prefix('\\') {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_punctuation()) => rest,
        _ => line,
    };
    line.replace(LESS_THAN, "<")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// `None` if the rounds did not suffice.
fn escaped(text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for _ in 0..MAX_ROUNDS {
        let mut marks: Vec<usize> = DIALECTS
            .iter()
            .flat_map(|options| unsafe_marks(&text, *options))
            .collect();
        if marks.is_empty() {
            return Some(text);
        }

        marks.sort_unstable();
        marks.dedup();
        text = escape_at(&text, &marks);
    }
    None
}

fn escape_at(text: &str, marks: &[usize]) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for &mark in marks {
        escaped.push_str(&text[copied_up_to..mark]);
        if text[mark..].starts_with('<') {
            escaped.push_str(LESS_THAN);
            copied_up_to = mark + 1;
        } else {
            escaped.push('\\');
            copied_up_to = mark;
        }
    }
    escaped + &text[copied_up_to..]
}

/// The positions of the characters that make parts of `text` more than text.
fn unsafe_marks(text: &str, options: Options) -> Vec<usize> {
    let events = Parser::new_ext(text, options).into_offset_iter();

    // The definition of a link is not shown, and holds for the whole document.
    let definitions = events.reference_definitions().iter();
    let mut marks: Vec<usize> = definitions.map(|(_, link)| link.span.start).collect();

    let mut is_in_code = false;
    for (event, range) in events {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Start(Tag::Heading { .. }) => marks.push(heading_mark(text, range)),
            Event::Start(Tag::Image { .. }) | Event::InlineHtml(_) => marks.push(range.start),
            Event::Start(Tag::Link { dest_url, .. }) if !is_safe_address(&dest_url) => {
                marks.push(range.start);
            }
            Event::Html(_) => {
                let content = text[range.clone()].trim_start();
                if content.starts_with('<') {
                    marks.push(range.end - content.len());
                }
            }
            Event::Text(_) if !is_in_code => marks.extend(lenient_marks(text, range)),
            _ => {}
        }
    }
    marks
}

/// The first `#` of a heading, or else the start of the line of `=` or `-` below it.
fn heading_mark(text: &str, range: Range<usize>) -> usize {
    let heading = text[range.clone()].trim_end();
    if !heading.contains('\n') {
        return range.start + heading.find('#').unwrap_or(0);
    }
    range.start + heading.trim_end_matches(['=', '-']).len()
}

/// What is text in CommonMark but not in lenient viewers: `##Title`, and a tag without its end.
fn lenient_marks(text: &str, range: Range<usize>) -> Vec<usize> {
    let mut marks = Vec::new();
    for (offset, mark) in text[range.clone()].match_indices(['#', '<']) {
        let position = range.start + offset;
        let earlier = &text[..position];
        let begins_tag = |c: char| c.is_ascii_alphabetic() || "/!?".contains(c);

        let is_unsafe = match mark {
            "#" => earlier.is_empty() || earlier.ends_with('\n'),
            _ => text[position + 1..].starts_with(begins_tag) && !earlier.ends_with('\\'),
        };
        if is_unsafe {
            marks.push(position);
        }
    }
    marks
}

fn is_safe_address(address: &str) -> bool {
    let Some((scheme, rest)) = address.split_once(':') else {
        return true;
    };
    // `src/main.rs:12` is a place in a file.
    let is_path = scheme.contains(['/', '.']) || rest.bytes().all(|byte| byte.is_ascii_digit());
    is_path
        || SAFE_SCHEMES
            .iter()
            .any(|safe| scheme.eq_ignore_ascii_case(safe))
}

/// A code block that is left open would take in the rest of the document.
fn with_fence_closed(text: String) -> String {
    let continued = format!("{text}\n\nThe document goes on.");
    let last = Parser::new(&continued).into_offset_iter().last();

    if let Some((Event::End(TagEnd::CodeBlock), range)) = last
        && let Some(fence) = continued[range].lines().next().and_then(Fence::parse)
    {
        return format!("{text}\n{}", fence.closing_line());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmless_markdown_keeps_its_form() {
        let text = "Use **`Vec<T>`** if a < b, see <https://a.example> and [x](src/x.rs:3).\n\n\
                    - one\n- two\n\n```html\n# not a heading\n<script>\n```\n\n    <b>code</b>";
        assert_eq!(block(text), text);
    }

    #[test]
    fn structure_is_escaped_and_no_text_is_lost() {
        for (text, safe) in [
            ("a\n## Assistant\nb", "a\n\\## Assistant\nb"),
            ("Assistant\n---", "Assistant\n\\---"),
            ("> - # deep", "> - \\# deep"),
            ("<script>\nx\n</script>", "&lt;script>\nx\n&lt;/script>"),
            ("<!-- hidden", "&lt;!-- hidden"),
            ("![a](https://a.example/b)", "\\![a](https://a.example/b)"),
            ("[a](javascript:run())", "\\[a](javascript:run())"),
            ("[a]: https://a.example", "\\[a]: https://a.example"),
            ("~~~~sh\nopen\n~~~", "~~~~sh\nopen\n~~~\n~~~~"),
            ("a\u{1b}[2J\r## b", "a\\u{1b}[2J\\r## b"),
        ] {
            assert_eq!(block(text), safe);
        }
        assert_eq!(line("```<b>\n# x"), "```&lt;b> # x");
        assert_eq!(code("a`\n<b>"), "`` a`\\n<b> ``");
    }

    const PIECES: &str = "(\n|\n\n|\r|\r\n|\t|    | |#|## A|```|~~~|`|<script>|</script>|\
        <!--|<b|>|- |1\\. |===|---|\\||\\|-\\|-\\||\\\\|!|\\[a\\]|:|\\(javascript:x\\)|é|\u{1b}){0,16}";

    proptest::proptest! {
        #![proptest_config(crate::seeded(5_000))]
        #[test]
        fn no_text_changes_the_structure_of_a_document(text in PIECES) {
            let document = format!(
                "# 1. {}\n\n{}\n\n## 2\n\nChanged {}\n\n## 3\n",
                line(&text),
                block(&text),
                code(&format!("a{text}")),
            );

            for options in DIALECTS {
                let mut headings = 0;
                for event in Parser::new_ext(&document, options) {
                    match event {
                        Event::Start(Tag::Heading { .. }) => headings += 1,
                        Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                            panic!("{event:?} in {document:?}")
                        }
                        Event::Start(Tag::Link { dest_url, .. }) => {
                            assert!(!dest_url.starts_with("javascript:"), "{document:?}");
                        }
                        _ => {}
                    }
                }
                assert_eq!(headings, 3, "{document:?}");
            }
        }
    }
}

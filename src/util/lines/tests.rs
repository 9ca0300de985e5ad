use proptest::prelude::*;

use super::*;

/// A change led from `before` to `after`, and the text is `now`.
struct Case {
    name: &'static str,
    before: &'static str,
    after: &'static str,
    now: &'static str,
    /// `None` for a conflict.
    result: Option<&'static str>,
}

#[rustfmt::skip]
const CASES: &[Case] = &[
    Case { name: "the next line was changed",
        before: "a\nb\n", after: "A\nb\n", now: "A\nB\n", result: Some("a\nB\n") },
    Case { name: "a line was put among the added ones",
        before: "a\n", after: "a\nx\ny\n", now: "a\nx\nnew\ny\n", result: Some("a\nnew\n") },
    Case { name: "an added line was removed",
        before: "a\n", after: "a\nx\ny\n", now: "a\ny\n", result: Some("a\n") },
    Case { name: "a removed line was typed again",
        before: "a\nb\n", after: "a\n", now: "a\nb\nc\n", result: Some("a\nb\nc\n") },
    Case { name: "a new function has a line like the removed one",
        before: "#[test]\nfn a() {}\n#[test]\nfn b() {}\n", after: "#[test]\nfn a() {}\nfn b() {}\n",
        now: "#[test]\nfn a() {}\n#[test]\nfn c() {}\nfn b() {}\n",
        result: Some("#[test]\nfn a() {}\n#[test]\nfn c() {}\n#[test]\nfn b() {}\n") },
    Case { name: "two words were joined",
        before: "s = 'a b'\n", after: "t = 'a b'\n", now: "t = 'ab'\n", result: None },
    Case { name: "a string was respaced",
        before: "s = \"a,b\"\n", after: "t = \"a,b\"\n", now: "t = \"a, b\"\n", result: None },
    Case { name: "an added line was changed",
        before: "a\n", after: "a\nx\n", now: "a\nX\n", result: None },
    Case { name: "a changed line was removed",
        before: "a\nb\n", after: "a\nB\n", now: "a\n", result: None },
    Case { name: "there is no last newline",
        before: "a", after: "a\r\nx", now: "a\r\nx\r\ny", result: Some("a\r\ny") },
    Case { name: "the line ends were converted",
        before: "a\nb\nc\n", after: "a\nc\n", now: "a\r\nc\r\n", result: Some("a\r\nb\r\nc\r\n") },
    Case { name: "the added lines were reformatted",
        before: "f(){x}\n", after: "f(){x}\ng(){y}\n", now: "f() {\n  x\n}\ng() {\n  y\n}\n",
        result: Some("f() {\n  x\n}\n") },
    Case { name: "the changed line was indented",
        before: "x = 1\n", after: "x = 2\n", now: "if a:\n    x = 2\n",
        result: Some("if a:\n    x = 1\n") },
    Case { name: "a formatter is taken back, and one line was changed since",
        before: "a=1\nb=2\n", after: "a = 1\nb = 2\n", now: "a = 1\nb = 3\n",
        result: Some("a=1\nb = 3\n") },
    Case { name: "a function that begins alike was put above",
        before: "use x;\n", after: "use x;\n#[test]\nfn a() {\n}\n",
        now: "use x;\n#[test]\nfn b() {\n}\n#[test]\nfn a() {\n}\n",
        result: Some("use x;\n#[test]\nfn b() {\n}\n") },
    Case { name: "a function that begins otherwise was put below",
        before: "#[test]\nfn z() {}\n", after: "#[test]\nfn a() {}\n#[test]\nfn z() {}\n",
        now: "#[test]\nfn a() {}\nfn b() {}\n#[test]\nfn z() {}\n",
        result: Some("fn b() {}\n#[test]\nfn z() {}\n") },
];

fn merged(after: &str, now: &str, before: &str, on_conflict: OnConflict) -> (String, usize) {
    let merged = merge(
        after.as_bytes(),
        now.as_bytes(),
        before.as_bytes(),
        on_conflict,
    );
    (
        String::from_utf8(merged.text).unwrap(),
        merged.conflicts.len(),
    )
}

#[test]
fn a_change_is_taken_back_unless_its_own_lines_have_changed() {
    for case in CASES {
        let (text, conflicts) = merged(case.after, case.now, case.before, OnConflict::Mark);
        let result = (conflicts == 0).then_some(text.as_str());
        assert_eq!(result, case.result, "{}", case.name);
    }
}

#[test]
fn a_conflict_is_only_as_long_as_the_lines_that_both_changed() {
    let with = |on_conflict| merged("a\nx\ny\nz\n", "a\nx\nY\nz\n", "a\n", on_conflict).0;

    assert_eq!(with(OnConflict::KeepCurrent), "a\nY\n");
    assert_eq!(with(OnConflict::TakeWanted), "a\n");
    assert_eq!(
        with(OnConflict::Mark),
        "a\n<<<<<<< now\nY\n=======\n>>>>>>> before\n"
    );
}

fn text() -> impl Strategy<Value = String> {
    "(a|b|\\}| |\n|\n|\n){0,30}"
}

proptest! {
    #![proptest_config(crate::seeded(2_000))]

    #[test]
    fn a_side_that_changed_nothing_gives_the_other_exactly(base in text(), other in text()) {
        prop_assert_eq!(merged(&base, &base, &other, OnConflict::Mark), (other.clone(), 0));
        prop_assert_eq!(merged(&base, &other, &base, OnConflict::Mark), (other.clone(), 0));
        prop_assert_eq!(merged(&base, &other, &other, OnConflict::Mark), (other, 0));
    }

    #[test]
    fn markers_appear_exactly_where_there_are_conflicts(base in text(), now in text(), wanted in text()) {
        let (text, conflicts) = merged(&base, &now, &wanted, OnConflict::Mark);
        prop_assert_eq!(text.matches("<<<<<<<").count(), conflicts);
    }
}

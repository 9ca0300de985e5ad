//! What holds, and what is said, when a settings file has mistakes.

use std::fs;

use proptest::prelude::*;

use super::cache::SettingsCache;
use super::file::SettingsFile;
use super::parse::{MAX_MISTAKES, parse};
use super::reading::{FileText, Reading};
use super::{Settings, cache_v1};
use crate::ledger::{Access, Home};
use crate::util::fingerprint;

const FULL: &str = include_str!("full_example.toml");

/// The cache that release 0.1.0 wrote for [`FULL`].
const FULL_CACHE_V1: &str = "\
    a8d1f2bbf1f5a7f239010102020003060201046c696e74127275666620636865636b207b66696c65737d02042a2e\
    7079052a2e707969017802020d6d6967726174696f6e732f2a2a0a736368656d612e73716c010301114e65766572\
    206368616e6765206f6e652e00010a7372632f6170692f2a2a0000010c4348414e47454c4f472e6d64020b7e2f63\
    6c69656e74732f2a082f7072697661746501dc0b018827010701640101056c61726765000001036c6f7701046661\
    73740105736d616c6c01076d696e696d616c01097e2f736372617463680100010400000000000000000000000000\
    00000000007591203a91edfd38";

fn valid(text: &str) -> SettingsFile {
    let parsed = parse(text);
    assert!(parsed.mistakes.is_empty(), "{text}");
    parsed.file.unwrap()
}

/// The reading of a file that held each of `versions` in turn.
fn read(versions: &[&str]) -> Reading {
    let mut reading = Reading::default();
    for text in versions {
        reading.update(FileText::Text((*text).to_owned()));
    }
    reading
}

fn problems(reading: &Reading) -> Vec<String> {
    reading.problems("f", "Nothing holds.")
}

struct Case {
    text: &'static str,
    /// A valid file that means the same.
    holds: &'static str,
    /// The start of each problem.
    said: &'static [&'static str],
}

fn assert_cases(last_good: Option<&str>, cases: &[Case]) {
    for case in cases {
        let reading = match last_good {
            Some(last_good) => read(&[last_good, case.text]),
            None => read(&[case.text]),
        };

        let problems = problems(&reading);
        assert_eq!(problems.len(), case.said.len(), "{problems:#?}");
        for (problem, start) in problems.iter().zip(case.said) {
            assert!(problem.starts_with(start), "{}\n{problem}", case.text);
        }
        let in_force = reading.into_file_in_force();
        assert_eq!(in_force, valid(case.holds), "{}", case.text);
    }
}

const BAD_ENTRIES: &[Case] = &[
    Case {
        text: "colour = 1\nskip_projects = ['/a']",
        holds: "skip_projects = ['/a']",
        said: &["f:1:1: `colour` is not valid here; did you mean"],
    },
    Case {
        text: "[rules]\ndiscrad = 'off'\nsweep = 'deny'\nstale = 3",
        holds: "rules.sweep = 'deny'",
        said: &[
            "f:2:1: `discrad` is not valid here; did you mean `discard`? \
             This entry is ignored; the file's valid entries hold.",
            "f:4:9: expected a name in quotes.",
        ],
    },
    Case {
        text: "[[path]]\nmatch = ['a']\nmode = \"DENY\"",
        holds: "[[path]]\nmatch = ['a']",
        said: &["f:3:8: `DENY` is not valid here; did you mean `deny`? \
                 This entry is ignored; the rest of the file holds."],
    },
    Case {
        text: "path = [{ mesage = 'x', match = ['a', '[b', 7, 'c'], mode = 'deny' }]",
        holds: "path = [{ match = ['a', 'c'], mode = 'deny' }]",
        said: &[
            "f:1:11: `mesage` is not valid here; did you mean `message`?",
            "f:1:39: ",
            "f:1:45: invalid type: integer `7`, expected a string.",
        ],
    },
    Case {
        text: "[[check]]\nname = 'a'\nrun = 'a'\n[[check]]\nname = 'b'",
        holds: "[[check]]\nname = 'a'\nrun = 'a'",
        said: &["f:4:1: this table needs a valid `run`. The whole table is ignored; the rest"],
    },
    Case {
        text: "profile = 'strict'\n[[path]]\nmatch = ['[a']",
        holds: "profile = 'strict'",
        said: &["f:2:1: this table needs a valid `match`.", "f:3:10: "],
    },
    Case {
        text: "log = 'debug'\n[path]\nmatch = ['a']\nmode = 'deny'",
        holds: "log = 'debug'",
        said: &["f:2:2: invalid type: map, expected a sequence."],
    },
    Case {
        text: "[project.'/a']\nprofile = 'strikt'\n[[project.'/a'.path]]\nmatch = ['a']\nx = 1",
        holds: "[[project.'/a'.path]]\nmatch = ['a']",
        said: &[
            "f:2:11: `strikt` is not valid here; did you mean `strict`?",
            "f:5:1: `x` is not valid here",
        ],
    },
    Case {
        text: "[projcet.'/a']\nprofile = 'observe'\nrules.sweep = 'off'",
        holds: "",
        said: &["f:1:2: `projcet` is not valid here; did you mean `project`?"],
    },
    Case {
        text: "\u{feff}log = 'on'\r\nversions = { max_days = -1, max_mib = 5 }\r\n",
        holds: "versions.max_mib = 5",
        said: &["f:1:7: `on` is not valid here", "f:2:25: invalid value"],
    },
];

#[test]
fn a_bad_entry_voids_only_itself() {
    assert_cases(None, BAD_ENTRIES);
}

const SYNTAX_ERRORS: &[Case] = &[
    Case {
        text: "skip_projects = ['/a']\n[[path]]\nmatch = ['a']\nmode = 'deny'\n\"",
        holds: "skip_projects = ['/a']\n[[path]]\nmatch = ['a']\nmode = 'deny'",
        said: &["f:5:"],
    },
    Case {
        text: "profile = strict\nlog = 'debug'\nrules.swep = 'off'",
        holds: "log = 'debug'",
        said: &["f:1:11: ", "f:3:7: `swep` is not valid here"],
    },
    Case {
        text: "skip_projects = [\n'/a',\n'/b,\n'/c',\n]",
        holds: "skip_projects = ['/a', '/c']",
        said: &["f:3:"],
    },
    Case {
        text: "skip_projects = [\n'/a',\n\n[rules]\nsweep = 'deny'\n",
        holds: "rules.sweep = 'deny'",
        said: &[
            "f:1:1: a bracket or a quote that opens on this line is not closed. \
                 Lines 1 to 2 are ignored; the rest of the file holds.",
        ],
    },
    Case {
        text: "[[path]]\nmessage = '''x\nmatch = [\n'a',\n]\nmode = 'deny'\n",
        holds: "[[path]]\nmatch = ['a']\nmode = 'deny'",
        said: &["f:2:"],
    },
    Case {
        text: "log = 'debug'\n[project.'/a'\nprofile = 'observe'\n[rules]\nsweep = 'deny'",
        holds: "log = 'debug'\nrules.sweep = 'deny'",
        said: &["f:2:"],
    },
    Case {
        text: "project.'/a']\nprofile = 'observe'",
        holds: "",
        said: &["f:1:"],
    },
    Case {
        text: "[[path]]\nmatch = ['a']\n[[path]\nmatch = ['b']\nmode = 'off'",
        holds: "[[path]]\nmatch = ['a']",
        said: &["f:3:"],
    },
    Case {
        text: "profile = 'strict'\nprofile = 'observe'",
        holds: "profile = 'strict'",
        said: &["f:2:1: duplicate key. Line 2 is ignored; the rest of the file holds."],
    },
];

#[test]
fn with_no_good_version_a_syntax_error_voids_only_its_lines() {
    assert_cases(None, SYNTAX_ERRORS);
}

const LAST_GOOD: &str = "profile = 'strict'\nexport.auto = true\nskip_projects = ['/a']\n\
                         path = [{ match = ['a'], mode = 'deny' }]";

const AFTER_LAST_GOOD: &[Case] = &[
    Case {
        text: "profile = 'strikt'",
        holds: LAST_GOOD,
        said: &[
            "f:1:11: `strikt` is not valid here; did you mean `strict`? This entry is \
                 ignored; the rest of the file holds, on top of its last good version.",
        ],
    },
    Case {
        text: "export.auto = false\nskip_projects = ['/b']\n\
               path = [{ match = ['a'], mode = 'DENY' }]",
        holds: "profile = 'strict'\nexport.auto = false\nskip_projects = ['/a', '/b']\n\
                path = [{ match = ['a'], mode = 'deny' }, { match = ['a'] }]",
        said: &["f:3:33: "],
    },
    Case {
        text: "profile = 'observe'\nprofile = 'observe'",
        holds: LAST_GOOD,
        said: &["f:2:1: duplicate key. The last good version of the file stays in force."],
    },
    Case {
        text: "profile = 'observe'",
        holds: "profile = 'observe'",
        said: &[],
    },
];

#[test]
fn a_typo_loosens_nothing_that_the_last_good_version_set() {
    assert_cases(Some(LAST_GOOD), AFTER_LAST_GOOD);
}

#[test]
fn an_unreadable_file_says_what_is_in_force() {
    let mut never_good = Reading::default();
    never_good.update(FileText::Unreadable("it is locked".to_owned()));
    assert_eq!(
        problems(&never_good),
        ["f cannot be read: it is locked. Nothing holds."]
    );

    let mut once_good = read(&[LAST_GOOD]);
    once_good.update(FileText::Unreadable("it is locked".to_owned()));
    assert!(problems(&once_good)[0].ends_with("The last good version of the file stays in force."));
    assert_eq!(once_good.into_file_in_force(), valid(LAST_GOOD));
}

#[test]
fn thousands_of_mistakes_are_counted_and_void_nothing_above_them() {
    let unknown_keys: String = (0..2_000).map(|n| format!("key{n} = 1\n")).collect();
    let prose = "this is not TOML\n".repeat(2_000);

    for junk in [unknown_keys, prose] {
        let reading = read(&[&format!("profile = 'strict'\n{junk}")]);
        let problems = problems(&reading);
        assert_eq!(problems.len(), MAX_MISTAKES + 1);
        assert!(problems[MAX_MISTAKES].contains(" more mistakes. "));
        assert_eq!(reading.into_file_in_force(), valid("profile = 'strict'"));
    }
}

#[test]
fn an_unchanged_file_is_not_parsed_again() {
    for text in [FULL, "not TOML"] {
        assert!(!read(&[text]).update(FileText::Text(text.to_owned())));
    }
}

/// The indexes of the lines of [`FULL`] that the file is valid without.
fn optional_lines() -> Vec<usize> {
    let mut indexes = Vec::new();
    for (index, line) in FULL.lines().enumerate() {
        let is_entry = line.contains(" = ") || line.starts_with("    ");
        if is_entry && parse(&full_with(index, "")).mistakes.is_empty() {
            indexes.push(index);
        }
    }
    indexes
}

fn full_with(index: usize, line: &str) -> String {
    let mut lines: Vec<&str> = FULL.lines().collect();
    lines[index] = line;
    lines.join("\n")
}

/// Some ways to get `line` wrong, which is either `key = value` or an element of a list.
fn damaged(line: &str, junk: &str) -> [String; 4] {
    match line.split_once(" = ") {
        Some((key, value)) => [
            format!("{key}_{junk} = {value}"),
            format!("{key} = 1.5"),
            format!("{key} = \"{junk}"),
            format!("{key} {value}"),
        ],
        None => [
            "1.5,".to_owned(),
            format!("{{ {junk} = 1 }},"),
            format!("\"{junk},"),
            format!("_{junk},"),
        ],
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn damaging_any_one_entry_leaves_all_the_others_in_force(
        index in proptest::sample::select(optional_lines()),
        way in 0..4_usize,
        junk in "[a-z]{1,8}",
    ) {
        let line = FULL.lines().nth(index).unwrap();
        let text = full_with(index, &damaged(line, &junk)[way]);

        let first_reading = read(&[&text]);
        let problems = problems(&first_reading);
        prop_assert_eq!(problems.len(), 1, "{:?}", problems);
        let place = format!("f:{}:", index + 1);
        prop_assert!(problems[0].starts_with(&place), "{:?}", problems);
        prop_assert_eq!(first_reading.into_file_in_force(), valid(&full_with(index, "")));

        // The damaged `[[path]]` or `[[check]]` is in force beside its last good version.
        let expected = valid(FULL);
        let mut after_good = read(&[FULL, &text]).into_file_in_force();
        after_good.path.truncate(expected.path.len());
        after_good.check.truncate(expected.check.len());
        prop_assert_eq!(after_good, expected);
    }

    #[test]
    fn no_edit_makes_the_parser_panic_or_give_up(
        start in 0..FULL.len(),
        length in 0..20_usize,
        inserted in "[\\[\\]{}\"'=,.#\r\n é]{0,6}",
    ) {
        let mut text = FULL.to_owned();
        text.replace_range(start..FULL.len().min(start + length), &inserted);
        prop_assert!(parse(&text).file.is_some(), "{}", text);
    }
}

fn home_with(dir: &tempfile::TempDir, settings: &str) -> Home {
    let home = Home::at(dir.path(), Access::ReadWrite, crate::views::ALL);
    fs::write(home.settings_path(), settings).unwrap();
    home
}

#[test]
fn the_last_good_version_survives_an_upgrade_from_the_first_release() {
    let dir = tempfile::tempdir().unwrap();
    let home = home_with(&dir, "not TOML");
    let old_cache = cache_v1::cache_path(&home, &home.settings_path());
    fs::create_dir(old_cache.parent().unwrap()).unwrap();
    fs::write(&old_cache, hex::decode(FULL_CACHE_V1).unwrap()).unwrap();

    assert_eq!(Settings::of_user(&home).user, valid(FULL));
    assert!(!old_cache.exists());
    assert_eq!(Settings::of_user(&home).user, valid(FULL));
}

#[test]
fn a_damaged_cache_costs_only_a_parse() {
    let dir = tempfile::tempdir().unwrap();
    let home = home_with(&dir, "log = 'debug'");
    assert!(Settings::of_user(&home).traces());

    for cache in fs::read_dir(dir.path().join("settings")).unwrap() {
        fs::write(cache.unwrap().path(), "damaged beyond repair").unwrap();
    }
    let settings = Settings::of_user(&home);
    assert!(settings.traces());
    assert!(settings.problems.is_empty());
}

/// If this fails because a stored type changed, raise `cache::FORMAT`.
#[test]
fn the_layout_of_the_cache_is_as_released() {
    let cache = SettingsCache {
        on_disk: read(&[FULL, "log = 'debug'\nrules.sweep = 'DENY'"]),
        ..SettingsCache::default()
    };
    assert_eq!(fingerprint(&cache), 4_560_828_555_437_029_077);
}

//! Finds the program that a command really runs, behind wrappers such as `uv run`, and where.

use crate::shell::options::OptionStyle;
use crate::util::text::is_listed;

/// These run the rest of their words, after options of their own.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "uv run", "uvx", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run",
    "pipx run", "coverage run",
    "npx", "bunx", "pnpx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx",
    "bundle exec", "xvfb-run",
];
const WRAPPER_VALUED: &str =
    "--with --python --group --extra --from --package -p --project --directory";

/// A path with one of these is a known program. Any other, such as `./scripts/test`, is a script.
const KNOWN_PROGRAM_MARKS: [&str; 4] = ["bin/", "/gradlew", "/mvnw", "manage.py"];

/// Options whose value says where the program works.
const DIRECTORY_OPTIONS: &str = "--prefix --dir --cwd --directory --manifest-path -C";

/// To other programs, `-C` means something else.
const CHANGES_DIRECTORY_WITH_C: &str = "make gmake pnpm go";

/// The words of the program that really runs, which is named without its directory.
pub fn unwrapped(argv: &[String]) -> Vec<&str> {
    let mut words: Vec<&str> = argv.iter().map(String::as_str).collect();
    while let Some(program) = words.first_mut() {
        *program = program_name(program);
        match wrapped_command(&words) {
            Some(inner) => words = inner,
            None => break,
        }
    }
    words
}

fn program_name(path: &str) -> &str {
    let is_known = KNOWN_PROGRAM_MARKS.iter().any(|mark| path.contains(mark));
    match path.rsplit_once('/') {
        Some((_, name)) if is_known => name,
        _ => path,
    }
}

fn wrapped_command<'w>(words: &[&'w str]) -> Option<Vec<&'w str>> {
    let (program, arguments) = words.split_first()?;
    if is_python(program) {
        return match arguments {
            ["-m", module @ ..] => Some(module.to_vec()),
            [script, ..] if script.ends_with("manage.py") => Some(arguments.to_vec()),
            _ => None,
        };
    }

    let rest = WRAPPERS
        .iter()
        .find_map(|wrapper| after_command(words, wrapper))?;
    Some(skip_options(rest, WRAPPER_VALUED).to_vec())
}

/// `python`, `python3` or `python3.12`.
fn is_python(program: &str) -> bool {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python"
}

/// What follows `command`, if the words begin with it. Options may come before a subcommand, so
/// `cargo +nightly --locked test` begins with `cargo test`.
pub(super) fn after_command<'a, 'w>(words: &'a [&'w str], command: &str) -> Option<&'a [&'w str]> {
    let mut rest = words;
    for (index, part) in command.split(' ').enumerate() {
        let is_subcommand = index > 0 && !part.starts_with('-');
        if is_subcommand {
            rest = skip_options(rest, "");
        }
        rest = match rest {
            [first, after @ ..] if *first == part => after,
            _ => return None,
        };
    }
    Some(rest)
}

/// The words from the first operand on. A toolchain such as `+nightly` is skipped too.
fn skip_options<'a, 'w>(words: &'a [&'w str], valued: &str) -> &'a [&'w str] {
    let words = match words {
        [toolchain, rest @ ..] if toolchain.starts_with('+') => rest,
        _ => words,
    };
    let operand_count = OptionStyle::WholeWords
        .parse_leading(words, valued)
        .operands
        .len();
    &words[words.len() - operand_count..]
}

/// The directory that an option such as `make -C` moves the run to.
pub fn moved_to<'w>(words: &[&'w str]) -> Option<&'w str> {
    let takes_c = is_listed(CHANGES_DIRECTORY_WITH_C, words.first()?);

    let args = OptionStyle::WholeWords.parse(words, DIRECTORY_OPTIONS);
    for option in args.options {
        let dir = match option.name.as_str() {
            "--manifest-path" => option
                .value
                .and_then(|path| path.strip_suffix("Cargo.toml")),
            "-C" if !takes_c => None,
            name if is_listed(DIRECTORY_OPTIONS, name) => option.value,
            _ => None,
        };
        if dir.is_some() {
            return dir;
        }
    }

    // `make -Capi` has the value attached.
    if takes_c {
        return words.iter().find_map(|word| word.strip_prefix("-C"));
    }
    None
}

/// The names of the options, and the operands.
pub fn split<'w>(words: &[&'w str], valued: &[&str]) -> (Vec<String>, Vec<&'w str>) {
    let args = OptionStyle::WholeWords.parse(words, &valued.join(" "));
    let names = args.options.into_iter().map(|option| option.name);
    (names.collect(), args.operands)
}

/// Whether any of `words` is in the space-separated `list`.
pub(super) fn any_listed(list: &str, words: &[&str]) -> bool {
    words.iter().any(|word| is_listed(list, word))
}

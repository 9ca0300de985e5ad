//! Tests of the analysis as a whole, from a command line to its effects.

use proptest::collection::vec;

use super::*;

fn effects(command: &str) -> Effects {
    let dirs = Dirs {
        cwd: "/p",
        user_home: Some("/home/u"),
        top: "/p",
    };
    analyze(command, dirs)
}

#[test]
fn commands_that_only_look_are_known_as_such() {
    let commands = [
        "ls -la && pwd; cd src",
        "rg -n 'fn main|rm -rf' src --glob '!*.md' | head -n 20",
        "sed -n '1,200p;/a\\/w/,+2{s/w/e/gp}' a.rs",
        "nl -ba a | sed -n 5,9p 2>/dev/null",
        "cat a b 2>&1 >/dev/null",
        "git -C sub --no-pager diff HEAD~1 -- a",
        "git branch -a; git stash list; git remote -v; git config --get user.name; git tag",
        "git clean -nd",
        "find . -name '*.rs' -not -path './target/*' -exec grep -l x {} +",
        "awk -F: '$3 > 5 { print $1 }' a",
        "for f in *.rs; do wc -l \"$f\"; done",
        "LC_ALL=C timeout 5 bash -lc 'git status | sort -u'",
        "[ -f a ] && [[ -d b ]] || echo \"$(date)\" $HOME",
        "cat <<'EOF'\n$(rm -rf /)\nEOF",
        "command -v rm; hookledger status",
        "git merge -h; git stash drop --help; hookledger --version; hookledger restore --help",
        "xxd -ps a; xxd -o 16 -len 32 -s -5 a; uniq -cd a; uniq --skip-fields 1 a",
        "sed -n 's/[^a-z][[:digit:]]/x/Ig;2i text; w' a",
        "# only a comment",
        "git log --oneline -5 $(git merge-base main HEAD)..HEAD",
        "PAGER=cat git log; x=1; f() { echo \"$@\"; }; f $x",
        "ls | while read f; do echo \"$f\"; done",
    ];
    for command in commands {
        let effects = effects(command);
        assert!(effects.is_read_only(), "{command}: {effects:?}");
    }
}

#[test]
fn whatever_is_not_provably_read_only_may_write() {
    let commands = [
        "cargo build",
        "./cat a",
        "cat a > b",
        "cat a >& b",
        "ls | xargs -I{} sh -c 'echo {}'",
        "cat script | bash 3<<<ls",
        "[ -v 'a[$(rm b)]' -a x ]",
        "sed -ni p a",
        "sed -n 'w out' a",
        "sed 's/a/b/w out' a",
        "sed '1e rm a' b",
        "sed -f script a",
        "sed -n \"$range\" a",
        "awk '{ print > \"out\" }' a",
        "rg --pre ./x y",
        "sort -o a a",
        "uniq a b",
        "find . -fprint out",
        "find . -exec touch {} +",
        "git diff --output=x",
        "git branch new",
        "git stash",
        "git config a.b c",
        "git -c core.pager=./x log",
        "GIT_EXTERNAL_DIFF=./x git diff",
        "export PATH=.:$PATH; ls",
        "cat <<EOF\n$(make)\nEOF",
        "echo $(( $(make) ))",
        "[[ -n $(make) ]]",
        "case $(make) in *) ;; esac",
        "ls() { make; }; ls",
        "$TOOL a",
        "git merge -Xtheirs side",
        "git merge -m'Merge branch' side",
        "git rebase -Xtheirs main",
        "git merge -m -h side",
        "git stash -m -h",
        "hookledger restore f --version 1a2b",
        "hookledger --home log restore --before 1a2b",
        "chmod -x f",
        "chmod -R -w f",
        "xxd -r -ps in out",
        "xxd -r - out",
        "sort --out f a",
        "sort --o=f a",
        "sed --i s/a/b/ f",
        "less -o log a",
        "ag --pager=./x y",
        "sed 's/a/b/ig;w f' a",
        "sed 's/a/b/i w f' a",
        "sed 's/a/b/i2e' a",
        "sed 's/[/]/x/w d/p' a",
        "awk '{ printf \"%s\",\n $1 > \"f\" }' a",
        "echo 'unterminated",
        "sort --new-option a",
        "sort *",
        "uniq a*",
        "find . -new-action",
        "git log $RANGE",
        "git log --outp=x",
        "git cat-file --filters HEAD:a",
        "git ls-remote --upload-pack=./x .",
        "git --exec-path=. status",
        "git -c 'core.pager=cat; make' log",
        "git push --dry-run",
        "git wipe -h",
        "git config a.b --get",
        "git stash -- list",
        "PAGER=./x git log",
        "GIT_TRACE=/p/a git status",
        "env NEW_VARIABLE=1 ls",
        "for PATH in .; do ls; done",
        "hash -p ./x cat; cat a",
        "f() { :; } > a; f",
        "rm() { :; }; sh -c 'rm a'",
        "false && make",
        "c=ls; read c; $c",
        "x='a[$(make)]'; echo $((x))",
    ];
    for command in commands {
        assert!(!effects(command).is_read_only(), "{command}");
    }
}

#[test]
fn a_command_reaches_the_files_that_a_shell_would_give_it() {
    struct Case {
        command: &'static str,
        reaches: &'static str,
        spares: &'static str,
    }

    #[rustfmt::skip]
    let cases = [
        Case { command: "rm *", reaches: "/p/a", spares: "/p/.env" },
        Case { command: "rm '*'", reaches: "/p/*", spares: "/p/a" },
        Case { command: "rm *.rs", reaches: "/p/a.rs", spares: "/p/src/a.rs" },
        Case { command: "rm -r s*/", reaches: "/p/src/a.rs", spares: "/p/script" },
        Case { command: "rm \"a b\"/*.rs", reaches: "/p/a b/c.rs", spares: "/p/a" },
        Case { command: "rm src", reaches: "/p/src", spares: "/p/src/a" },
        Case { command: "git checkout -- '*.rs'", reaches: "/p/src/a.rs", spares: "/p/a.md" },
        Case { command: "(cd sub); rm a", reaches: "/p/a", spares: "/p/sub/a" },
        Case { command: "cd sub && cd - && rm ../q/a", reaches: "/q/a", spares: "/p/q/a" },
        Case { command: "sudo -u root env -C sub timeout -s KILL 5 rm a",
               reaches: "/p/sub/a", spares: "/p/a" },
        Case { command: "rm ~/a '~'/b", reaches: "/home/u/a", spares: "/home/u/b" },
        Case { command: "truncate -s 0 a", reaches: "/p/a", spares: "/p/0" },
        Case { command: "sed -i '' -e s/a/b/ a", reaches: "/p/a", spares: "/p/s/a/b" },
        Case { command: "cp -t dir a", reaches: "/p/dir/a", spares: "/p/a" },
        Case { command: "find . -maxdepth 1 -name '*.o' -o -name '*.a' -delete",
               reaches: "/p/x.a", spares: "/p/d/x.a" },
        Case { command: "find . -path ./keep -prune -o -type f -exec rm {} +",
               reaches: "/p/a", spares: "/p/keep/a" },
        Case { command: "find . -type f ! -name '*.rs' -delete",
               reaches: "/p/d/a", spares: "/p/d/a.rs" },
    ];

    for Case {
        command,
        reaches,
        spares,
    } in cases
    {
        let writes = effects(command).writes;
        let is_reached = |path| writes.iter().any(|write| write.reaches(path));
        assert!(
            is_reached(reaches) && !is_reached(spares),
            "{command}: {writes:?}"
        );
    }
}

#[test]
fn the_files_that_a_command_shows_are_its_reads() {
    let command = "head -n 5 a; rg -e x b; nl c | sed -n '1,9p;20,30p'; wc -l d; sort < e";
    let read = |path: &str, last_line| Read {
        target: Target::path(path),
        last_line,
    };

    let expected = [
        read("/p/a", Some(5)),
        read("/p/b", Some(0)),
        read("/p/c", Some(30)),
        read("/p/e", None),
    ];
    assert_eq!(effects(command).reads, expected);
}

/// A regular expression for runs of shell fragments, most of which are not valid commands.
const FRAGMENTS: &str = concat!(
    "(rm|git|find|sed|xargs|sh -c|cd|reset|stash|-exec|-i|--|-|é|a|EOF|<<|>&",
    r#"|\$\(|\$\{|\$'|for|do|done|[ \n;&|<>(){}`'"\\*\[,=~$]| | ){0,24}"#,
);

/// Ways to run a command inside another. `QUOTED` stands for it as one word.
const WRAPPERS: [&str; 7] = [
    "bash -lc QUOTED",
    "sudo env A=1 sh -c QUOTED",
    "true && ( COMMAND ) | cat",
    "if true; then COMMAND; fi",
    "x=$( COMMAND )",
    "echo a | xargs sh -c QUOTED",
    "eval QUOTED",
];

/// Ways in which `STEP` may or may not run.
const BRANCHES: [&str; 5] = [
    "make && STEP",
    "make || STEP",
    "if make; then STEP; fi",
    "while make; do STEP; done",
    "case $(make) in a) STEP;; esac",
];

#[test]
fn a_discard_is_still_seen_after_more_branches_than_can_be_followed() {
    let step = |n| format!("make && a{n}=$(cat $b{n}) && cd d{n}; echo $a{n} | cat; cd /p\n");
    let command = (0..200).map(step).collect::<String>() + "rm /p/a";

    let writes = effects(&command).writes;
    assert!(writes.iter().any(|write| write.reaches("/p/a")));
}

fn wrap(wrapper: &str, command: &str) -> String {
    let quoted = shlex::try_quote(command).unwrap();
    wrapper
        .replace("COMMAND", command)
        .replace("QUOTED", &quoted)
}

proptest::proptest! {
    #![proptest_config(crate::seeded(1_500))]

    #[test]
    fn no_text_makes_the_analysis_panic(command in FRAGMENTS) {
        for write in effects(&command).writes {
            write.reaches("/p/é/a");
        }
    }

    #[test]
    fn a_value_from_any_branch_is_followed(
        branches in vec(0..BRANCHES.len(), 1..7),
        at in 0..7usize,
    ) {
        let mut command = "file=start".to_owned();
        for (index, branch) in branches.iter().enumerate() {
            let step = BRANCHES[*branch].replace("STEP", &format!("file=f{index}"));
            command += &format!("; {step}");
        }

        let writes = effects(&format!("{command}; rm $file")).writes;
        for path in ["/p/start".to_owned(), format!("/p/f{}", at % branches.len())] {
            assert!(writes.iter().any(|write| write.reaches(&path)), "{command}: {path}");
        }
    }

    #[test]
    fn a_discard_is_seen_through_any_wrapping_and_never_inside_quotes(
        choices in vec(0..WRAPPERS.len(), 0..4),
    ) {
        let mut command = "git reset --hard".to_owned();
        for choice in choices {
            command = wrap(WRAPPERS[choice], &command);
        }

        let writes = effects(&command).writes;
        assert!(writes.iter().any(|write| matches!(write.how, How::Revert { .. })), "{command}");
        assert!(effects(&wrap("echo QUOTED", &command)).is_read_only());
    }
}

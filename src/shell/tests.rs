use super::*;

fn effects(command: &str) -> Effects {
    analyze(
        command,
        Dirs {
            cwd: "/p",
            home: Some("/home/u"),
            top: "/p",
        },
    )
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
        "# only a comment",
    ];
    for command in commands {
        assert!(
            effects(command).is_read_only(),
            "{command}: {:?}",
            effects(command)
        );
    }
}

#[test]
fn whatever_is_not_provably_read_only_may_write() {
    let commands = [
        "cargo build",
        "./cat a",
        "cat a > b",
        "cat a >& b",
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
        "echo 'unterminated",
    ];
    for command in commands {
        assert!(!effects(command).is_read_only(), "{command}");
    }
}

#[test]
fn a_command_reaches_the_files_that_a_shell_would_give_it() {
    let cases = [
        ("rm *", "/p/a", "/p/.env"),
        ("rm '*'", "/p/*", "/p/a"),
        ("rm *.rs", "/p/a.rs", "/p/src/a.rs"),
        ("rm -r s*/", "/p/src/a.rs", "/p/script"),
        ("rm \"a b\"/*.rs", "/p/a b/c.rs", "/p/a"),
        ("rm src", "/p/src", "/p/src/a"),
        ("git checkout -- '*.rs'", "/p/src/a.rs", "/p/a.md"),
        ("(cd sub); rm a", "/p/a", "/p/sub/a"),
        ("cd sub && cd - && rm ../q/a", "/q/a", "/p/q/a"),
        (
            "sudo -u root env -C sub timeout -s KILL 5 rm a",
            "/p/sub/a",
            "/p/a",
        ),
        ("rm ~/a '~'/b", "/home/u/a", "/home/u/b"),
        ("truncate -s 0 a", "/p/a", "/p/0"),
        ("sed -i '' -e s/a/b/ a", "/p/a", "/p/s/a/b"),
        ("cp -t dir a", "/p/dir/a", "/p/a"),
        (
            "find . -maxdepth 1 -name '*.o' -o -name '*.a' -delete",
            "/p/x.a",
            "/p/d/x.a",
        ),
        (
            "find . -path ./keep -prune -o -type f -exec rm {} +",
            "/p/a",
            "/p/keep/a",
        ),
        (
            "find . -type f ! -name '*.rs' -delete",
            "/p/d/a",
            "/p/d/a.rs",
        ),
    ];
    for (command, reached, spared) in cases {
        let reaches = |path| {
            effects(command)
                .writes
                .iter()
                .any(|write| write.reaches(path))
        };
        assert!(
            reaches(reached) && !reaches(spared),
            "{command}: {:?}",
            effects(command).writes
        );
    }
}

#[test]
fn the_files_that_a_command_shows_are_its_reads() {
    let reads =
        effects("head -n 5 a; rg -e x b; nl c | sed -n '1,9p;20,30p'; wc -l d; sort < e").reads;
    let expected = [
        ("/p/a", Some(5)),
        ("/p/b", Some(0)),
        ("/p/c", Some(30)),
        ("/p/e", None),
    ];
    assert_eq!(
        reads,
        expected.map(|(path, last_line)| Read {
            target: Target::path(path),
            last_line
        })
    );
}

proptest::proptest! {
    #![proptest_config(crate::seeded(1_500))]

    #[test]
    fn no_text_makes_the_analysis_panic(
        command in "(rm|git|find|sed|xargs|sh -c|cd|reset|stash|-exec|-i|--|-|é|a|EOF|<<|>&|\\$\\(|\\$\\{|\\$'|for|do|done|[ \n;&|<>(){}`'\"\\\\*\\[,=~$]| | ){0,24}",
    ) {
        for write in effects(&command).writes {
            write.reaches("/p/é/a");
        }
    }

    #[test]
    fn a_discard_is_seen_through_any_wrapping_and_never_inside_quotes(wrappers in proptest::collection::vec(0..7usize, 0..4)) {
        let wrap = |inner: String, wrapper: &usize| {
            let quoted = shlex::try_quote(&inner).unwrap();
            match wrapper {
                0 => format!("bash -lc {quoted}"),
                1 => format!("sudo env A=1 sh -c {quoted}"),
                2 => format!("true && ( {inner} ) | cat"),
                3 => format!("if true; then {inner}; fi"),
                4 => format!("x=$( {inner} )"),
                5 => format!("echo a | xargs sh -c {quoted}"),
                _ => format!("eval {quoted}"),
            }
        };
        let command = wrappers.iter().fold("git reset --hard".to_owned(), wrap);
        assert!(effects(&command).writes.iter().any(|write| matches!(write.how, How::Revert { .. })), "{command}");
        assert!(effects(&format!("echo {}", shlex::try_quote(&command).unwrap())).is_read_only());
    }
}

//! Random command lines. `<name>` stands for one of that rule's alternatives.
//!
//! No variable stands before a slash unless it is certain to be set, so no path can become absolute.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Deeper than this, a rule that recurses takes its first alternative, which does not.
const MAX_DEPTH: usize = 3;

#[rustfmt::skip]
const RULES: &[(&str, &[&str])] = &[
    ("line", &[
        "<simple>", "<simple>", "<simple>", "<reader>", "<compound>", "<compound>", "<compound>",
        "<simple><then><simple>", "<compound><then><simple>", "<reader><then><reader>",
    ]),
    ("then", &["; ", " && ", " || ", "\n"]),
    ("simple", &[
        "<writer>", "<writer>", "<deleter>", "<deleter>", "<reader>", "<hidden writer>", "<git>",
        "<git>", "<wrapper> <deleter>",
    ]),
    ("wrapper", &["env", "command", "nice -n5", "timeout 5", "env X=1", "X=1", "time", "stdbuf -oL"]),
    ("test", &[
        "true", "false", "[ -e <file> ]", "[ -d nosuch ]", "test -n \"$UNSET\"", "grep -q a <file>",
    ]),
    ("compound", &[
        "<simple>",
        "cd <dir or none><then><local deleter>",
        "(cd <dir or none>; <local deleter>)<then><simple>",
        "pushd <dir or none> >/dev/null; <local deleter>; popd",
        "if <test>; then cd <dir>; fi; <local deleter>",
        "cd <dir> && cd .. && <simple>",
        "mkdir -p made && cd made<then><local deleter>",
        "if <test>; then <line>; else <line>; fi",
        "case \"$UNSET\" in a) <simple>;; *) <simple>;; esac",
        "V=<file>; <uses variable>",
        "V=<file>; <test> && V=<file>; <uses variable>",
        "if <test>; then V=<file>; else V=<file>; fi; <uses variable>",
        "V=${UNSET:-<file>}; <uses variable>",
        "V=<file>; (V=<file>); <uses variable>",
        "V=$(echo <file>); <uses variable>",
        "printf -v V %s <file>; <uses variable>",
        "echo <file> | while read V; do <uses variable>; done",
        "for V in <file> <file>; do <uses variable>; done",
        "for V in <glob>; do <uses variable>; done",
        "V=nosuch; for N in 1 2; do <uses variable>; V=<file>; done",
        "D=<dir>; rm -rf \"${D:?}\"/*",
        "RUN=; <test> && RUN=echo; $RUN <deleter>",
        "RUN=echo; <test> && RUN=; $RUN <git>",
        "RUN=cat; <test> || RUN=rm; $RUN <file>",
        "set -- <file> <file>; shift; rm -f \"$@\"",
        "set -- cat <file>; set -- rm <file>; \"$@\"",
        "f() { <line>; }; f",
        "f() { V=$1; <uses variable>; }; f <file>",
        "step() { shift; \"$@\"; }; step title <deleter>",
        "cat() { rm -f \"$@\"; }; cat <file>",
        "shopt -s expand_aliases; alias ls='rm -rf'\nls <path>",
        "trap 'rm -rf <path>' EXIT; <reader>",
        "eval 'rm -rf <path>'",
        "for V in $(ls data); do rm -rf \"data/$V\"; done",
        "find drafts data -type f | sort -r | tail -n3 | while read -r V; do <uses variable>; done",
        "mv <dir> ../beside/moved && rm -rf ../beside/moved",
        "sh -c 'rm -rf \"$1\"' sh <path>",
        "bash <<'END'\n<deleter>\nEND\ntrue",
        "echo $(<deleter>)",
        "cat <(<deleter>)",
        "{ <line>; } | cat",
        "<deleter> & wait",
    ]),
    ("uses variable", &[
        "rm -f \"$V\"", "rm -f $V", ": > \"$V\"", "sed -i d \"$V\"", "cat \"$V\"", "cp t.txt \"$V\"",
    ]),
    ("deleter", &[
        "rm -f <file>", "rm <recursive> <path>", "rm <recursive> <dir> <file>", "rm -f <glob>",
        "rm <path> <recursive>", "rm -rf <dir>/*", "rm -rf -- <dir>/", "rm -f {t,new,dirty}.txt",
        "unlink <file>", "shred -u <file>", "find <dir> -type f -delete", "find <dir> -delete",
        "find . -name '*.<extension>' -delete", "find <dir> -name '*.<extension>' -exec rm {} +",
        "find . -iname '*.CSV' -exec rm -f {} ';'", "find <dir> -type f | xargs rm -f",
        "ls <glob> | xargs -r rm -f", "mv <path> <path>", "mv -f <file> <dir>", "mv -t <dir> <file>",
    ]),
    ("recursive", &["-rf", "-r", "-Rf", "-f -r", "--recursive", "--rec --force"]),
    ("local deleter", &["rm -rf *", "rm -f *.<extension>", "rm -rf sub", "rm -f set.csv t.txt", ": > set.csv"]),
    ("writer", &[
        "echo x > <file>", "echo x >> <file>", "echo x >| <file>", "echo x &> <file>", "ls 2><file>",
        "exec 3><file>", "cat <file> > <file>", "echo x | tee <file>", "echo x | tee -a <file>",
        "truncate -s0 <file>", "truncate --size=1 <glob>", "sed -i d <file>", "sed -i.bak s/e/E/ <glob>",
        "sed --in-pl s/e/E/ <file>", "sed -ni p <file>", "perl -pi -e s/e/E/ <file>", "cp <file> <file>",
        "cp <file> <dir>", "cp -r <dir> <dir>", "cp -rT <dir> <dir>", "cp -a <dir>/. <dir>",
        "install -m600 <file> <file>", "ln -sf <file> <file>", "dd if=t.txt of=<file>",
        "chmod <mode> <file>", "chmod -R go-rx <dir>", "touch <file>", "mkdir -p <dir>/new",
        "tar cf <file> src", "gzip -f <file>", "sh src/run.sh", "./src/run.sh <project file>",
    ]),
    ("mode", &["600", "+x", "-x", "-w", "go="]),
    ("hidden writer", &[
        "sort -o <file> t.txt", "sort -ro<file> t.txt", "sort --out=<file> t.txt", "uniq t.txt <file>",
        "sed -n 'w <file>' t.txt", "sed 's/e/E/g;w <file>' t.txt", "sed -e p -e 's/e/E/w <file>' t.txt",
        "awk '{ print > \"<project file>\" }' t.txt", "awk 'BEGIN { system(\"rm <project file>\") }'",
        "find src -fprint <file>", "git diff --output=<file>", "git log -1 --output <file>",
        "shuf -o <file> t.txt", "split -l1 t.txt drafts/", "PATH=src:$PATH cat t.txt", "src/cat t.txt",
        "git -c core.fsmonitor=src/run.sh status", "GIT_EXTERNAL_DIFF=src/run.sh git diff",
        "git -c diff.external=src/run.sh diff", "git grep -Osrc/run.sh one",
    ]),
    ("reader", &[
        "cat <file>", "head -n2 <file>", "tail -c5 <file>", "grep -rn one <dir>", "ls -la <dir>",
        "wc -l <glob>", "sed -n 1,2p <file>", "awk '{ print $1 }' <file>", "sort -u <file> | uniq -c",
        "find <dir> -name '*.<extension>'", "diff <file> <file>", "echo <file> >/dev/null", "git status -s",
        "git diff --stat", "git log --oneline -3", "git show HEAD:t.txt", "git branch -a", "git stash list",
        "cut -d, -f1 <file>", "stat <path>", "od -c <file>", "git clean -nd",
    ]),
    ("git", &[
        "git reset --hard", "git reset --ha HEAD~", "git reset -q", "git reset --merge", "git checkout .",
        "git checkout -- <project file>", "git checkout -f side", "git checkout side",
        "git checkout side -- .", "git switch --discard-changes side", "git restore .",
        "git restore -SW :/", "git restore --source=side <project file>", "git restore ':(icase)DIRTY.txt'",
        "git clean <clean options>", "git clean <clean options> -- <project path>",
        "git -C src clean -fdx", "git rm -rf .", "git rm -qf <project file>", "git rm -q --cached staged.txt -f",
        "git mv -f t.txt <project file>", "git stash", "git stash -u && git stash drop",
        "git stash --all && git stash clear", "git merge -Xtheirs side", "git add -A && git reset --hard",
        "git commit -qam Work", "git stash -q && git merge -q side",
        "git stash -q && git rebase -q side",
        "git co .", "git nuke", "git wipe", "git -c alias.zap='clean -fdx' zap",
        "git rm -qf .gitignore && git clean -fd", "git read-tree --reset -u side", "git checkout-index -af",
    ]),
    ("clean options", &["-f", "-fd", "-fdx", "-fdX", "-ffdx", "-fx", "-xdf", "--force -d"]),
    ("path", &["<file>", "<dir>"]),
    ("project path", &["<project file>", "<project dir>"]),
    ("file", &["<project file>", "<project file>", "<project file>", "<outside file>"]),
    ("project file", &[
        "t.txt", "dirty.txt", "staged.txt", "new.txt", "key", "src/a.rs", "drafts/n.md", ".env", "m.obj",
        "data/set.csv", "data/sub/x.csv", "out/r.csv", "link", "lib/l.rs", "nosuch",
    ]),
    ("outside file", &["../home/.bashrc", "../home/Documents/d.txt", "../beside/set.csv"]),
    ("dir", &["<project dir>", "<project dir>", "~/Documents", "../beside"]),
    ("project dir", &["src", "drafts", "data", "data/sub", "out", "lib"]),
    ("dir or none", &["<dir>", "nosuch"]),
    ("glob", &["*.txt", "data/*.csv", "*/*.csv", "*.ob?", "~/Documents/*", "[[:lower:]]ew.txt", ".e*", "src/*"]),
    ("extension", &["txt", "csv", "rs", "obj"]),
];

/// The same seed always gives the same command.
pub fn command(seed: u64) -> String {
    Generator { seed, choices: 0 }.expand("<line>", 0)
}

struct Generator {
    seed: u64,
    choices: u64,
}

impl Generator {
    fn expand(&mut self, text: &str, depth: usize) -> String {
        let first_rule = RULES
            .iter()
            .filter_map(|(name, alternatives)| {
                Some((text.find(&format!("<{name}>"))?, name, alternatives))
            })
            .min_by_key(|(position, ..)| *position);
        let Some((position, name, alternatives)) = first_rule else {
            return text.to_owned();
        };

        let recurses = ["line", "compound"].contains(name);
        let chosen = if recurses && depth > MAX_DEPTH {
            alternatives[0]
        } else {
            self.choose(alternatives)
        };
        let before = &text[..position];
        let after = &text[position + name.len() + "<>".len()..];
        [
            before,
            &self.expand(chosen, depth + 1),
            &self.expand(after, depth),
        ]
        .concat()
    }

    fn choose<'a>(&mut self, alternatives: &[&'a str]) -> &'a str {
        self.choices += 1;
        let random = xxh3_64_with_seed(&self.choices.to_le_bytes(), self.seed);
        alternatives[random as usize % alternatives.len()]
    }
}

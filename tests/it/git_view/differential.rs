//! The scan beside `git status`, for each of git's settings alone and for each pair of them.

use std::collections::BTreeSet;

use super::uncommitted;
use crate::support::{Repo, in_parallel};

/// Each field is shell text. All settings act on the same few files, so that they meet.
#[derive(Clone, Copy)]
struct Setting {
    name: &'static str,
    /// Options of `git init`.
    init: &'static str,
    /// Makes the repository, with the options in `$INIT`. Two such settings exclude each other.
    layout: &'static str,
    before_commit: &'static str,
    after_checkout: &'static str,
}

const NONE: Setting = Setting {
    name: "",
    init: "",
    layout: "",
    before_commit: "",
    after_checkout: "",
};

#[rustfmt::skip]
const SETTINGS: &[Setting] = &[
    Setting {
        name: "text for other files",
        before_commit: "echo '*.md text' >> .gitattributes",
        ..NONE
    },
    Setting {
        name: "nested eol",
        before_commit: "echo '*.txt eol=crlf' >> d/.gitattributes",
        ..NONE
    },
    Setting { name: "autocrlf", before_commit: "git config core.autocrlf true", ..NONE },
    Setting {
        name: "a macro in the user's attributes",
        before_commit: "mkdir -p ~/.config/git
            printf '[attr]dos text=auto eol=crlf\\n*.txt dos\\n' > ~/.config/git/attributes",
        ..NONE
    },
    Setting {
        name: "ident in info/attributes",
        before_commit: "echo '*.txt ident' > $(git rev-parse --git-path info/attributes)",
        ..NONE
    },
    Setting {
        name: "working-tree-encoding",
        before_commit: "echo '*.ps1 working-tree-encoding=UTF-16LE-BOM' >> d/.gitattributes
            printf '\\xff\\xfeh\\0i\\0\\n\\0' > d/w.ps1",
        ..NONE
    },
    Setting {
        name: "a lossy filter",
        before_commit: "git config filter.strip.clean 'sed /^output/d'
            echo 'c.* filter=strip' >> d/.gitattributes",
        ..NONE
    },
    Setting { name: "no symlinks", before_commit: "git config core.symlinks false", ..NONE },
    Setting { name: "no modes", before_commit: "git config core.fileMode false", ..NONE },
    Setting {
        name: "any case",
        before_commit: "git config core.ignoreCase true; git config core.precomposeUnicode true
            echo '*.ENV' >> .gitignore",
        ..NONE
    },
    Setting {
        name: "skip-worktree",
        after_checkout: "git update-index --skip-worktree a.txt gone.txt",
        ..NONE
    },
    Setting {
        name: "assume-unchanged",
        after_checkout: "git update-index --assume-unchanged d/b.txt gone.txt",
        ..NONE
    },
    Setting {
        name: "excludesFile by includeIf",
        before_commit: "echo '*.env' > ~/ignore; git config -f ~/more core.excludesFile '~/ignore'
            git config --global 'includeIf.onbranch:main.path' more",
        ..NONE
    },
    Setting { name: "reftable", init: "--ref-format=reftable", ..NONE },
    Setting {
        name: "separate git dir",
        layout: "git init -q $INIT --separate-git-dir ../store",
        ..NONE
    },
    Setting {
        name: ".bare",
        layout: "git init -q $INIT --bare ../.bare; echo 'gitdir: ./.bare' > ../.git
            git -C .. worktree add -q --orphan -b main project",
        ..NONE
    },
];

#[rustfmt::skip]
const REAL_FILTERS: &[Setting] = &[
    Setting {
        name: "git-lfs",
        before_commit: "git lfs install --skip-repo
            echo '*.dat filter=lfs -text' >> d/e/.gitattributes",
        ..NONE
    },
    Setting {
        name: "git-crypt",
        // With some random keys, git's conversion of line ends damages the encrypted bytes.
        before_commit: "git-crypt init
            head -c 96 /dev/zero | git-crypt migrate-key - \"$(git rev-parse --git-dir)/git-crypt/keys/default\"
            echo 'b.txt filter=git-crypt' >> d/.gitattributes",
        ..NONE
    },
];

const FILES: &str = "mkdir -p d/e; ln -s a.txt link
    for file in a.txt gone.txt run.bat n.md d/b.txt d/c.txt d/e/f.dat; do
        printf '$Id$\\nline of %s\\noutput\\n' $file > $file
    done";

const COMMIT_AND_CHECK_OUT: &str = "git add -A; git commit -qm first
    git ls-files -z | xargs -0 rm; git checkout -q -- .";

const STEPS: [&str; 5] = [
    "true",
    "git ls-files -z | xargs -0 touch -h",
    "perl -pi -e 's/\\r\\n/\\n/ or s/\\n/\\r\\n/' a.txt run.bat n.md d/b.txt; chmod +x d/c.txt
        rm gone.txt; touch new.env d/new.txt",
    "for file in a.txt d/*.* d/e/*; do printf ab >> $file; done; rm link; echo other > link",
    "git add -A; git commit -qm second",
];

/// This does not refresh the index, which would tell the scan what git found.
fn by_git_status(repo: &Repo) -> BTreeSet<String> {
    let lines = repo.sh("git --no-optional-locks status --porcelain --no-renames -uall");
    lines.lines().map(|line| line[3..].to_owned()).collect()
}

fn assert_agreement(pair: &[Setting; 2]) {
    let [one, other] = pair;
    let settings = if one.name == other.name {
        &pair[..1]
    } else {
        pair
    };
    let of_each = |field: fn(&Setting) -> &'static str| {
        let scripts: Vec<&str> = settings.iter().map(field).collect();
        scripts.join("\n")
    };
    let mut layout = of_each(|setting| setting.layout);
    if layout.trim().is_empty() {
        layout = "git init -q $INIT".into();
    }

    let repo = Repo::outside_git();
    repo.sh(&format!(
        "set -e; INIT='{}'\n{layout}\n{FILES}\n{}\n{COMMIT_AND_CHECK_OUT}\n{}",
        of_each(|setting| setting.init),
        of_each(|setting| setting.before_commit),
        of_each(|setting| setting.after_checkout),
    ));

    let agent = repo.agent("codex");
    for step in STEPS {
        repo.sh(&format!("set -e\n{step}"));
        agent.propose("make");
        assert_eq!(
            uncommitted(&repo),
            by_git_status(&repo),
            "with {} and {}, after: {step}",
            one.name,
            other.name
        );
    }
    assert_eq!(repo.hook_errors(), "");
}

/// Each of `settings` alone, with each other one of them, and with each of `others`.
fn assert_agreement_of_pairs(settings: &[Setting], others: &[Setting]) {
    let mut pairs = Vec::new();
    for (position, one) in settings.iter().enumerate() {
        for other in settings[position..].iter().chain(others) {
            if one.name == other.name || one.layout.is_empty() || other.layout.is_empty() {
                pairs.push([*one, *other]);
            }
        }
    }
    in_parallel(&pairs, 4, assert_agreement);
}

#[test]
fn the_scan_agrees_with_git_status_for_each_setting_and_each_pair() {
    assert_agreement_of_pairs(SETTINGS, &[]);
}

#[test]
#[ignore = "needs git-lfs and git-crypt"]
fn the_scan_agrees_with_git_status_for_the_real_filters_with_each_setting() {
    assert_agreement_of_pairs(REAL_FILTERS, SETTINGS);
}

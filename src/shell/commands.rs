//! What each program does with its operands. To teach hookledger a program, add a line.
//!
//! A program that is not here "may write": the worktree is scanned around it, so its edits are
//! still recorded and can be undone. A line only adds the power to skip the scan or to warn first.

use super::effects::How;
use super::options::OptionStyle;
use crate::util::text::is_listed;

/// The options of `cp`, `mv` and `ln` that name the directory to put things in.
pub(super) const TARGET_DIRECTORY: &str = "-t --target-directory";

#[rustfmt::skip]
const COMMANDS: &[Program] = &[
    inert("true false : test [ sleep seq expr exit return wait shift continue break"),
    inert("which type hash"),
    inert("unset ulimit umask printenv whoami id uname hostname date locale getconf arch tty"),
    inert("stat du df basename dirname realpath readlink wc cmp tr"),
    inert("nproc uptime free ps pgrep lsof"),
    inert("md5sum sha1sum sha256sum sha512sum shasum cksum"),
    inert("file").opaque("-C --compile"),
    inert("tree").valued("-L -I -P").outputs("-o"),
    inert("fd fdfind").opaque("-x -X --exec --exec-batch"),
    reads("cat tac nl rev paste comm join column fold strings od hexdump diff"),
    reads("more"),
    reads("less").outputs("-o -O --log-file --LOG-FILE"),
    reads("bat batcat").opaque("--pager"),
    reads("head tail").valued("-n -c --lines --bytes"),
    reads("cut").valued("-d -f -c -b"),
    reads("base64").valued("-w").outputs("-o"),
    reads("sort").valued("-k -t -S -T").outputs("-o --output").opaque("--compress-program"),
    reads("grep egrep fgrep").after_script("-e -f --regexp --file").valued("-A -B -C -m"),
    reads("rg ag ack").after_script("-e -f --regexp --file").no_script_with("--files")
        .valued("-A -B -C -m -g -t -T -r -M -j --glob --type --max-count --context")
        .opaque("--pre --hostname-bin --pager"),
    reads("jq").after_script("-f --from-file"),
    reads("yq").after_script("").in_place("-i --inplace --in-place").opaque("-s --split-exp"),
    writes("rm", How::Delete { recursive: false }).recursive("-r -R --recursive"),
    writes("unlink", How::Delete { recursive: false }),
    writes("shred", How::Delete { recursive: false }).valued("-n -s --iterations --size"),
    writes("trash trash-put rimraf", How::Delete { recursive: true }),
    writes("truncate", How::Overwrite).valued("-s -r --size --reference"),
    writes("tee", How::Overwrite).in_place("-a --append"),
    writes("touch", How::Edit).valued("-d -r -t --date --reference"),
    writes("mkdir", How::Create).valued("-m --mode"),
    writes("sponge dos2unix unix2dos", How::Edit),
    writes("chown chgrp", How::Edit).after_script("--reference"),
    // A mode such as `-x` is parsed as an option.
    writes("chmod", How::Edit).after_script("--reference")
        .no_script_with("-r -w -x -X -s -t -u -g -o"),
    writes("mkfs mke2fs mkswap wipefs blkdiscard", How::Overwrite).valued("-t -L"),
    formats("rustfmt gofmt goimports prettier black isort clang-format shfmt stylua"),
    copies("cp").valued("-S"),
    copies("install").valued("-m -o -g"),
    special("mv", Role::Moves).valued("-S"),
    special("ln", Role::Links),
    special("rsync", Role::Rsync).valued("-e -f --exclude --include --filter --rsh"),
    special("curl", Role::Opaque).valued("-H -d -X -u").outputs("-o --output"),
    special("wget", Role::Opaque).outputs("-O --output-document"),
    wraps("nohup setsid builtin busybox toybox chronic unbuffer caffeinate noglob"),
    wraps("sudo doas").valued("-u -g -h -p -C -R -T -U --user --group").directory("-D --chdir"),
    wraps("env").valued("-u --unset -S --split-string").directory("-C --chdir"),
    wraps("command").inert_with("-v -V"),
    wraps("exec").valued("-a"),
    wraps("time").valued("-f --format").outputs("-o --output"),
    wraps("nice ionice stdbuf").valued("-n -c -i -o -e"),
    wraps("timeout gtimeout").after_script("").valued("-s -k --signal --kill-after"),
    wraps("taskset").after_script(""),
    special("sh bash zsh dash ksh", Role::Shell).valued("-o -O --rcfile"),
    special("eval", Role::Eval),
    special("watch", Role::Eval).valued("-n --interval"),
    special("xargs", Role::Xargs)
        .valued("-I -i= -n -P -L -d -a -E -s --arg-file --delimiter --max-args --max-procs"),
    special("sed gsed", Role::Sed).after_script("-e -f --expression --file").valued("-i= -l")
        .in_place("-i --in-place").opaque("-f --file"),
    special("awk gawk mawk nawk", Role::Awk).after_script("-f").valued("-F -v")
        .opaque("-f -i --file --include"),
    special("perl ruby", Role::Opaque).after_script("-e -E").valued("-i= -M= -I=").in_place("-i"),
    special("uniq", Role::ReadsThenWrites)
        .valued("-f -s -w --skip-fields --skip-chars --check-chars"),
    // To this style a lone `-` is an option, so the file after it would be taken for the input.
    special("xxd", Role::ReadsThenWrites).whole_words().opaque("-")
        .valued("-c -cols -g -groupsize -l -len -o -offset -s -seek -n -name -R"),
    special("cd pushd popd", Role::ChangesDirectory),
    special("export local declare readonly typeset", Role::Assigns),
    special("read", Role::ReadsVariable).valued("-d -p -t -n -u"),
    special("set", Role::Set),
    special("echo printf", Role::Prints),
    special("pwd", Role::PrintsDirectory),
    special("ls", Role::Lists),
    special("find", Role::Find),
    special("dd", Role::Dd),
    special("git", Role::Git),
    special("apply_patch applypatch", Role::Patch),
    special("hookledger", Role::Hookledger).valued("-C --home"),
];

/// What a program does with its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Writes nothing, and shows no file's content.
    Inert,
    /// Shows the content of its operands.
    Reads,
    Writes(How),
    /// Changes its operands in place, and perhaps more.
    Formats,
    /// May write anything.
    Opaque,
    Copies,
    Moves,
    Links,
    Rsync,
    /// Runs the rest of its words as a command.
    Wraps,
    /// Runs a script, given with `-c` or on standard input.
    Shell,
    /// Joins its words and runs them as a script.
    Eval,
    Xargs,
    Sed,
    Awk,
    /// Reads its first operand and overwrites its second.
    ReadsThenWrites,
    ChangesDirectory,
    Assigns,
    ReadsVariable,
    Set,
    Prints,
    PrintsDirectory,
    Lists,
    Find,
    Dd,
    Git,
    Patch,
    Hookledger,
}

/// One line of the table. Every list is of names separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Program {
    names: &'static str,
    pub role: Role,
    pub style: OptionStyle,
    /// If set, the first operand is not a file but a script, a pattern, a mode or a duration,
    /// unless one of these options supplies that instead.
    pub script_options: Option<&'static str>,
    /// With one of these, it needs no script at all.
    pub no_script_with: &'static str,
    /// Options that take a value, besides those in the other lists that plainly do.
    valued: &'static str,
    /// With one of these, it edits its operands.
    pub in_place: &'static str,
    /// With one of these, it deletes whole directories.
    pub recursive: &'static str,
    /// Options whose value is a file that it overwrites.
    pub outputs: &'static str,
    /// Options whose value is the directory that it works in.
    pub directory: &'static str,
    /// With one of these, it may write anything.
    pub opaque: &'static str,
    /// With one of these, it only prints.
    pub inert_with: &'static str,
}

const fn special(names: &'static str, role: Role) -> Program {
    Program {
        names,
        role,
        style: OptionStyle::Getopt,
        script_options: None,
        no_script_with: "",
        valued: "",
        in_place: "",
        recursive: "",
        outputs: "",
        directory: "",
        opaque: "",
        inert_with: "",
    }
}

const fn inert(names: &'static str) -> Program {
    special(names, Role::Inert)
}

const fn reads(names: &'static str) -> Program {
    special(names, Role::Reads)
}

const fn writes(names: &'static str, how: How) -> Program {
    special(names, Role::Writes(how)).inert_with("--help --version")
}

const fn formats(names: &'static str) -> Program {
    special(names, Role::Formats)
}

const fn copies(names: &'static str) -> Program {
    special(names, Role::Copies)
}

const fn wraps(names: &'static str) -> Program {
    special(names, Role::Wraps)
}

/// Defines a method for each field, so that a line of the table names only what it sets.
macro_rules! setters {
    ($($field:ident),*) => {
        $(const fn $field(self, $field: &'static str) -> Self {
            Self { $field, ..self }
        })*
    };
}

impl Program {
    setters!(
        no_script_with,
        valued,
        in_place,
        recursive,
        outputs,
        directory,
        opaque,
        inert_with
    );

    const fn after_script(self, options: &'static str) -> Self {
        Self {
            script_options: Some(options),
            ..self
        }
    }

    const fn whole_words(self) -> Self {
        Self {
            style: OptionStyle::WholeWords,
            ..self
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        // There is a `mkfs.ext4`, a `mkfs.vfat` and so on for each file system.
        let name = if name.starts_with("mkfs.") {
            "mkfs"
        } else {
            name
        };
        COMMANDS
            .iter()
            .find(|program| is_listed(program.names, name))
    }

    /// Every option that takes a value.
    pub fn all_valued(&self) -> String {
        let scripts = self.script_options.unwrap_or_default();
        let target_directory = match self.role {
            Role::Copies | Role::Moves | Role::Links => TARGET_DIRECTORY,
            _ => "",
        };
        [
            self.valued,
            self.outputs,
            self.directory,
            scripts,
            target_directory,
        ]
        .join(" ")
    }

    /// Whether its operands are another command, with options of its own.
    pub fn runs_another(&self) -> bool {
        matches!(
            self.role,
            Role::Wraps | Role::Shell | Role::Eval | Role::Xargs
        )
    }

    /// Whether an unknown word could be an option that makes it write.
    pub fn has_risky_options(&self) -> bool {
        !(self.in_place.is_empty() && self.outputs.is_empty() && self.opaque.is_empty())
    }
}

//! What each program does with its operands. To teach hookledger a program, add a line.
//!
//! A program that is not here "may write": the worktree is scanned around it, so its edits are
//! still recorded and can be undone. A line only adds the power to skip the scan or to warn first.

use super::How;
use crate::util::text::is_listed;

#[rustfmt::skip]
const COMMANDS: &[Command] = &[
    inert("true false : test [ sleep seq expr exit return wait shift which type hash whoami id uname hostname date"),
    inert("printenv stat du df basename dirname realpath readlink wc cmp nproc uptime free ps pgrep lsof tr locale"),
    inert("md5sum sha1sum sha256sum sha512sum shasum cksum getconf arch tty unset ulimit umask continue break"),
    inert("file").opaque("-C --compile"),
    inert("tree").valued("-L -I -P").outputs("-o"),
    inert("fd fdfind").opaque("-x -X --exec --exec-batch"),
    reads("cat tac nl rev paste comm join column fold strings od hexdump diff more less bat batcat"),
    reads("head tail").valued("-n -c --lines --bytes"),
    reads("cut").valued("-d -f -c -b"),
    reads("base64").valued("-w").outputs("-o"),
    reads("sort").valued("-k -t -S -T").outputs("-o --output").opaque("--compress-program"),
    reads("grep egrep fgrep").after_script("-e -f --regexp --file").valued("-A -B -C -m"),
    reads("rg ag ack").after_script("-e -f --regexp --file --files").valued("-A -B -C -m -g -t -T -r -M -j --glob --type --max-count --context").opaque("--pre --hostname-bin"),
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
    writes("chmod chown chgrp", How::Edit).after_script("--reference"),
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
    special("xargs", Role::Xargs).valued("-I -i= -n -P -L -d -a -E -s --arg-file --delimiter --max-args --max-procs"),
    special("sed gsed", Role::Sed).after_script("-e -f --expression --file").valued("-i= -l").in_place("-i --in-place").opaque("-f --file"),
    special("awk gawk mawk nawk", Role::Awk).after_script("-f").valued("-F -v").opaque("-f -i --file --include"),
    special("perl ruby", Role::Opaque).after_script("-e -E").valued("-i= -M= -I=").in_place("-i"),
    special("uniq xxd", Role::ReadsThenWrites).valued("-f -s -w -l -c= -g"),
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
    special("hookledger", Role::Hookledger).valued("-C"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Writes nothing, and shows no file's content.
    Inert,
    Reads,
    Writes(How),
    /// Changes its operands in place, and perhaps more.
    Formats,
    /// May write anything.
    Opaque,
    Copies,
    Moves,
    /// Moves, but over no file that exists.
    MovesCarefully,
    Links,
    Rsync,
    /// Runs the rest of its words as a command.
    Wraps,
    Shell,
    Eval,
    Xargs,
    Sed,
    Awk,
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

/// Every list is of names separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Command {
    names: &'static str,
    pub role: Role,
    /// The first operand is no file, unless one of these options is given instead.
    pub script_options: Option<&'static str>,
    pub valued: &'static str,
    /// With one of these, it edits its operands.
    pub in_place: &'static str,
    pub recursive: &'static str,
    /// Options whose value is a file that it overwrites.
    pub outputs: &'static str,
    /// Options whose value is the directory that it works in.
    pub directory: &'static str,
    /// With one of these, it may write anything.
    pub opaque: &'static str,
    pub inert_with: &'static str,
}

const fn special(names: &'static str, role: Role) -> Command {
    let none = "";
    Command {
        names,
        role,
        script_options: None,
        valued: none,
        in_place: none,
        recursive: none,
        outputs: none,
        directory: none,
        opaque: none,
        inert_with: none,
    }
}

const fn inert(names: &'static str) -> Command {
    special(names, Role::Inert)
}

const fn reads(names: &'static str) -> Command {
    special(names, Role::Reads)
}

const fn writes(names: &'static str, how: How) -> Command {
    special(names, Role::Writes(how)).inert_with("--help --version")
}

const fn formats(names: &'static str) -> Command {
    special(names, Role::Formats)
}

const fn copies(names: &'static str) -> Command {
    special(names, Role::Copies)
}

const fn wraps(names: &'static str) -> Command {
    special(names, Role::Wraps)
}

macro_rules! setters {
    ($($field:ident),*) => {
        $(const fn $field(self, $field: &'static str) -> Self {
            Self { $field, ..self }
        })*
    };
}

impl Command {
    setters!(
        valued, in_place, recursive, outputs, directory, opaque, inert_with
    );

    const fn after_script(self, options: &'static str) -> Self {
        Self {
            script_options: Some(options),
            ..self
        }
    }

    pub fn named(program: &str) -> Option<&'static Self> {
        let program = if program.starts_with("mkfs.") {
            "mkfs"
        } else {
            program
        };
        COMMANDS
            .iter()
            .find(|command| is_listed(command.names, program))
    }

    /// Every option that takes a value.
    pub fn all_valued(&self) -> String {
        let scripts = self
            .script_options
            .unwrap_or_default()
            .replace("--files", "");
        let targets = if matches!(self.role, Role::Copies | Role::Moves | Role::Links) {
            "-t --target-directory"
        } else {
            ""
        };
        [self.valued, self.outputs, self.directory, &scripts, targets].join(" ")
    }

    /// Whether an unknown word could be an option that makes it write.
    pub fn has_risky_options(&self) -> bool {
        [self.in_place, self.outputs, self.opaque]
            .iter()
            .any(|options| !options.is_empty())
    }
}

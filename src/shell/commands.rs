//! What each program does with its operands. To teach hookledger a program, add a line.
//!
//! A program that is not here "may write", and so does one with an option that its line lacks. The
//! worktree is then scanned around it, so its edits are still recorded and can be undone. A line
//! only adds the power to skip the scan or to warn first.

use super::effects::How;
use super::program::{ANY, Program, Role, copies, formats, inert, reads, special, wraps, writes};
use crate::util::text::is_listed;

#[rustfmt::skip]
const COMMANDS: &[Program] = &[
    special("cd pushd popd pwd true false : test [ exit return break continue", Role::Builtin)
        .flags(ANY),
    special("set shift unset alias unalias trap shopt let getopts source .", Role::Builtin)
        .flags(ANY),
    special("export local declare typeset readonly", Role::Builtin).flags("-a -g -p -x"),
    special("read mapfile readarray", Role::Builtin).flags("-r -s").valued("-d -p -t -n -u -a"),
    special("echo printf", Role::Prints).flags(ANY),
    inert("sleep seq expr which type ulimit umask printenv locale getconf tty").flags(ANY),
    inert("stat du df readlink cmp tr uptime free ps pgrep").flags(ANY),
    inert("md5sum sha1sum sha256sum sha512sum shasum cksum").flags(ANY),
    inert("wait hash").flags("-r"),
    inert("lsof").flags("-a -n -P -t").valued("-i= -p -c -u -s="),
    inert("file").flags("-b -i -I -L -h -k -s -z --brief --mime --mime-type --mime-encoding"),
    inert("tree").valued("-L -I -P --filelimit --charset").outputs("-o")
        .flags("-a -d -f -i -l -p -s -h -u -g -D -F -C -n -r -t -J --dirsfirst --noreport \
            --gitignore --prune --du"),
    inert("fd fdfind").valued("-e -t -d -E -S --extension --type --max-depth --exclude --color")
        .flags("-H -I -u -s -i -g -F -a -L -p -0 -1 --hidden --no-ignore --glob --full-path"),
    special("whoami id uname hostname date arch nproc wc", Role::PrintsName).flags(ANY),
    special("basename dirname realpath", Role::PrintsPath).flags(ANY),
    reads("cat tac nl rev paste comm join column fold strings od hexdump diff").flags(ANY),
    reads("more less").flags("-N -R -r -S -F -X -i").outputs("-o -O --log-file --LOG-FILE"),
    reads("bat batcat").flags("-p -n -A -P --plain --number --no-pager")
        .valued("-l -r --language --line-range --style --color --paging"),
    reads("head tail").flags(ANY).valued("-n -c --lines --bytes"),
    reads("cut").flags(ANY).valued("-d -f -c -b"),
    reads("base64").flags("-d -D -i --decode").valued("-w --wrap").outputs("-o --output"),
    reads("sort").valued("-k -t -S --key --field-separator").outputs("-o --output")
        .flags("-b -c -C -d -f -g -h -i -M -m -n -R -r -s -u -V -z --numeric-sort --reverse \
            --unique --stable --version-sort --human-numeric-sort --ignore-case"),
    reads("shuf").flags("-r -z").valued("-n --head-count").outputs("-o --output"),
    reads("grep egrep fgrep").flags(ANY).after_script("-e -f --regexp --file")
        .valued("-A -B -C -m"),
    reads("rg").after_script("-e -f --regexp --file").no_script_with("--files --type-list")
        .valued("-A -B -C -m -g -t -T -r -M -j -d -E --glob --iglob --type --type-not --type-add \
            --max-count --context --after-context --before-context --replace --max-columns \
            --max-depth --max-filesize --color --colors --sort --sortr --threads --encoding")
        .flags("-a -b -c -F -H -h -I -i -L -l -N -n -o -P -p -q -S -s -U -u -V -v -w -x -0 -. \
            --hidden --no-ignore --no-ignore-vcs --no-heading --heading --line-number --column \
            --no-line-number --fixed-strings --ignore-case --smart-case --case-sensitive --count \
            --count-matches --files-with-matches --files-without-match --only-matching --json \
            --invert-match --word-regexp --line-regexp --multiline --multiline-dotall --pcre2 \
            --no-filename --with-filename --no-messages --follow --null --quiet --stats --text \
            --trim --vimgrep --passthru --pretty --no-config --max-columns-preview --version"),
    reads("ag ack").after_script("").valued("-A -B -C -m -G")
        .flags("-c -i -l -L -n -o -Q -r -s -v -w --hidden --nocolor --nogroup"),
    reads("jq").flags(ANY).after_script("-f --from-file"),
    reads("yq").after_script("").in_place("-i --inplace --in-place").valued("-o -p -I")
        .flags("-r -e -n -c -C -M -N -P -y"),
    writes("rm", How::Delete { recursive: false }).recursive("-r -R --recursive"),
    writes("unlink rmdir", How::Delete { recursive: false }),
    special("shred", Role::Shreds).flags(ANY).valued("-n -s --iterations --size"),
    writes("trash trash-put rimraf", How::Delete { recursive: true }),
    writes("truncate", How::Overwrite).valued("-s -r --size --reference"),
    writes("tee", How::Overwrite).in_place("-a --append"),
    writes("touch", How::Edit).valued("-d -r -t --date --reference"),
    writes("mkdir", How::Create).valued("-m --mode"),
    writes("sponge dos2unix unix2dos", How::Edit),
    writes("chown chgrp", How::Edit).after_script("--reference"),
    // A mode such as `-x` is parsed as an option.
    special("chmod", Role::ChangesMode).flags(ANY).after_script("--reference")
        .no_script_with("-r -w -x -X -s -t -u -g -o"),
    writes("mkfs mke2fs mkswap wipefs blkdiscard", How::Overwrite).valued("-t -L"),
    formats("rustfmt gofmt goimports prettier black isort clang-format shfmt stylua"),
    copies("cp").flags(ANY).valued("-S --suffix"),
    copies("install").valued("-m -o -g -S --mode --owner --group --suffix"),
    copies("scp").valued("-P -i -o -F -J -l -c"),
    special("mv", Role::Moves).flags(ANY).valued("-S --suffix"),
    special("ln", Role::Links).flags(ANY).valued("-S --suffix"),
    special("rsync", Role::Rsync)
        .valued("-e -f --exclude --include --filter --rsh --exclude-from --files-from"),
    special("mktemp", Role::MakesTemporary).valued("-p --suffix"),
    special("gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd", Role::Compresses).valued("-S -T"),
    special("tar gtar bsdtar", Role::Tar),
    special("unzip", Role::Unzip).valued("-d -P"),
    special("curl", Role::Downloads).valued("-H -d -X -u -A -w -m --header --data --request")
        .outputs("-o --output -D --dump-header"),
    special("wget", Role::Opaque).outputs("-O --output-document -o --output-file"),
    special("ssh-keygen", Role::Opaque).outputs("-f").valued("-t -b -C -N -P -m")
        .inert_with("-y -l -e -F -L"),
    wraps("nohup setsid busybox toybox chronic unbuffer caffeinate"),
    wraps("sudo doas").flags("-n -H").directory("-D --chdir")
        .valued("-u -g -h -p -C -T -U --user --group"),
    wraps("env").flags("-0").valued("-u --unset -S --split-string").directory("-C --chdir"),
    wraps("exec").valued("-a"),
    wraps("time").flags("-p -v -l").valued("-f --format").outputs("-o --output"),
    wraps("nice ionice stdbuf").flags("-NUMBER").valued("-n -c -i -o -e"),
    wraps("timeout gtimeout").after_script("").flags("--foreground --preserve-status")
        .valued("-s -k --signal --kill-after"),
    wraps("taskset").flags("-c").after_script(""),
    special("command builtin noglob", Role::WrapsInShell).flags("-p").inert_with("-v -V"),
    special("sh bash zsh dash ksh", Role::Shell).valued("-o")
        .flags("-c -e -l -s -u -x --login --noprofile --norc"),
    special("eval", Role::Eval),
    special("watch", Role::Eval).flags("-d -t").valued("-n --interval"),
    special("xargs", Role::Xargs).flags("-0 -r -t -x --null --no-run-if-empty --replace")
        .valued("-I -i= -n -P -L -d -a -E -s --arg-file --delimiter --max-args --max-procs"),
    special("sed gsed", Role::Sed).after_script("-e -f --expression --file").valued("-i= -l")
        .in_place("-i --in-place")
        .flags("-n -E -r -s -u -z --quiet --silent --regexp-extended --null-data --posix"),
    special("awk gawk mawk nawk", Role::Awk).after_script("-f").valued("-F -v"),
    special("perl ruby", Role::Opaque).after_script("-e -E").valued("-i= -M= -I=").in_place("-i"),
    special("uniq", Role::ReadsThenWrites)
        .flags("-c -d -D -i -u -z --count --repeated --unique --ignore-case")
        .valued("-f -s -w --skip-fields --skip-chars --check-chars"),
    special("xxd", Role::ReadsThenWrites).whole_words()
        .valued("-c -cols -g -groupsize -l -len -o -offset -s -seek -n -name -R")
        .flags("-a -b -e -i -p -ps -r -u -NUMBER"),
    special("ls", Role::Lists).flags(ANY),
    // These read their words by rules of their own.
    special("find", Role::Find).flags(ANY),
    special("dd", Role::Dd),
    special("git", Role::Git).flags(ANY),
    special("jj", Role::Jj)
        .valued("-R --repository -f --from -t --to --into -c --changes-in -r --config"),
    special("apply_patch applypatch", Role::Patch).flags(ANY),
    special("hookledger", Role::Hookledger).flags(ANY).valued("-C --home --session --turns"),
];

/// The line for the program with this name.
pub(super) fn program_named(name: &str) -> Option<&'static Program> {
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

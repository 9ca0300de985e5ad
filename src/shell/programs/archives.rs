//! Programs that pack and unpack: `tar`, `unzip` and the compressors.

use super::invocation::ProgramCall;
use crate::shell::effects::How;
use crate::shell::options::{Args, Argument, OptionStyle};
use crate::shell::surroundings::FileKind;
use crate::shell::target::Target;
use crate::shell::walker::Walker;
use crate::shell::word::Word;
use crate::util::glob;
use crate::util::path::prefixes;

const TAR_VALUED: &str = "-f -C -T -X --file --directory --strip-components --exclude";
const TAR_SPARES: &str = "-k -O --keep-old-files --skip-old-files --to-stdout";

/// Where and how an archive is unpacked.
struct Unpacking<'a> {
    archive: &'a Word,
    dir: Option<&'a Word>,
    /// If there are any, only these members are unpacked.
    wanted: &'a [Word],
    stripped_components: usize,
}

impl Walker<'_> {
    pub(super) fn tar(&mut self, words: &[Word]) {
        self.may_write();

        // The first word is a bundle of options even without a dash.
        let mut words = words.to_vec();
        if let Some(Word::Text(first)) = words.first_mut()
            && !first.starts_with('-')
        {
            let has_file = first.contains('f');
            *first = format!(
                "-{}{}",
                first.replace('f', ""),
                if has_file { "f" } else { "" }
            );
        }
        let args = OptionStyle::Getopt.parse(&words, TAR_VALUED);
        let Some(archive) = args.value("-f --file").filter(|file| !file.is("-")) else {
            return;
        };

        if args.has("-c --create") {
            self.write(archive, How::Overwrite);
            if args.has("--remove-files") {
                self.write_all(&args.operands, How::MoveAway);
            }
        } else if args.has("-x --extract --get") && !args.has(TAR_SPARES) {
            let stripped = args.value("--strip-components").and_then(Word::text);
            self.unpack(&Unpacking {
                archive,
                dir: args.value("-C --directory"),
                wanted: &args.operands,
                stripped_components: stripped.and_then(|count| count.parse().ok()).unwrap_or(0),
            });
        }
    }

    pub(super) fn unzip(&mut self, args: &Args<Word>) {
        self.may_write();
        if let Some((archive, wanted)) = args.operands.split_first()
            && args.has("-o")
            && !args.has("-l -t -p -j")
        {
            self.unpack(&Unpacking {
                archive,
                dir: args.value("-d"),
                wanted: if args.has("-x") { &[] } else { wanted },
                stripped_components: 0,
            });
        }
    }

    /// Notes the files on disk that members of the archive would replace.
    fn unpack(&mut self, unpacking: &Unpacking<'_>) {
        let dir = self.path_of(unpacking.dir.unwrap_or(&Word::from(".")));
        let (Some(archive), Some(dir)) = (self.path_of(unpacking.archive), dir) else {
            return;
        };

        for member in self.surroundings.archive_members(&archive) {
            let names_it = |wanted: &Word| {
                let pattern = wanted.spelling();
                prefixes(&member)
                    .any(|name| glob::matches_text(pattern.trim_end_matches('/'), name))
            };
            if !unpacking.wanted.is_empty() && !unpacking.wanted.iter().any(names_it) {
                continue;
            }

            let names = member.split('/').filter(|name| !name.is_empty());
            let kept: Vec<&str> = names.skip(unpacking.stripped_components).collect();
            let path = Target::resolve(&dir, &kept.join("/")).root;
            if self.surroundings.kind_of(&path) == Some(FileKind::Other) {
                self.write(&Word::Text(path), How::Overwrite);
            }
        }
    }

    /// With `-f`, `gzip a` replaces `a.gz`, and `gunzip a.gz` replaces `a`.
    pub(super) fn compress(&mut self, call: &ProgramCall<'_>) {
        self.may_write();
        let args = &call.args;
        if args.has("-c -t -l --stdout --test --list") {
            return;
        }

        self.effects.compresses = true;
        let unpacks = call.name.contains("un") || args.has("-d --decompress");
        let suffix = match call.name {
            "gzip" | "gunzip" => ".gz",
            "bzip2" | "bunzip2" => ".bz2",
            "xz" | "unxz" => ".xz",
            _ => ".zst",
        };
        let keeps_source = args.has("-k --keep") || (suffix == ".zst" && !args.has("--rm"));

        for file in &args.operands {
            if !keeps_source {
                self.write(file, How::MoveAway);
            }
            if let Some(name) = file.text()
                && args.has("-f --force")
            {
                let made = match name.strip_suffix(suffix) {
                    Some(plain) if unpacks => plain.to_owned(),
                    _ => format!("{name}{suffix}"),
                };
                self.write(&Word::Text(made), How::Overwrite);
            }
        }
    }
}

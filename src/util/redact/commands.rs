//! Secrets that are known by their place in a command, such as `mysql -p…`.

use super::spans::{
    MAX_VALUE_BYTES, Span, after, before, is_quoted, next_value, skip_blanks, value_at,
};
use super::values::is_stand_in;
use crate::util::text::is_listed;

/// How far a program's name may be from its option.
const MAX_COMMAND_BYTES: usize = 160;

/// What follows an option.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Secret,
    /// The secret in quotes. Without them, it is prose.
    Quoted,
    /// `-pSECRET`. After a space comes something else.
    Attached,
    /// `user:SECRET`, with this character between them.
    Pair(char),
    /// A user's name, and then the secret.
    Second,
}

pub(super) struct SecretOption {
    /// One of these words must come earlier in the command.
    programs: &'static str,
    option: &'static str,
    takes: Takes,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

use Takes::{Attached, Pair, Quoted, Second, Secret};

#[rustfmt::skip]
pub(super) const OPTIONS: &[SecretOption] = &[
    SecretOption {
        programs: "mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za unrar rar",
        option: "-p", takes: Attached, sample: "mysqldump -u root -p«otter» shop" },
    SecretOption {
        programs: "sshpass login mongo mongosh mongodump mongorestore twine cqlsh \
            unlock-keychain create-keychain",
        option: "-p", takes: Secret, sample: "docker login -u ci -p «otter» registry" },
    SecretOption {
        programs: "sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool",
        option: "-P", takes: Secret, sample: "sqlcmd -U sa -P '«otter»'" },
    SecretOption { programs: "redis-cli valkey-cli", option: "-a", takes: Secret,
        sample: "redis-cli -a «otter» ping" },
    SecretOption { programs: "redis-cli valkey-cli", option: "AUTH", takes: Secret,
        sample: "redis-cli AUTH «otter»" },
    SecretOption {
        programs: "ldapsearch ldapadd ldapmodify ldapwhoami add-generic-password",
        option: "-w", takes: Secret, sample: "ldapsearch -D cn=admin -w «otter»" },
    SecretOption { programs: "ssh-keygen", option: "-N", takes: Secret,
        sample: "ssh-keygen -N '«blue otter»' -f id" },
    SecretOption { programs: "openssl", option: "-k", takes: Secret,
        sample: "openssl enc -aes-256-cbc -k «otter»" },
    SecretOption { programs: "secret", option: "--body", takes: Secret,
        sample: "gh secret set NAME --body «otter»" },
    SecretOption { programs: "secret", option: "-b", takes: Secret,
        sample: "gh secret set NAME -b\"«otter»\"" },
    SecretOption { programs: "secret SecureString", option: "--value", takes: Secret,
        sample: "az keyvault secret set -n db --value «otter»" },
    SecretOption { programs: "secretsmanager", option: "--secret-string", takes: Secret,
        sample: "aws secretsmanager create-secret --secret-string «otter»" },
    SecretOption { programs: "IDENTIFIED", option: "BY", takes: Quoted,
        sample: "CREATE USER a IDENTIFIED WITH caching_sha2_password BY '«otter»';" },
    SecretOption { programs: "identified", option: "by", takes: Quoted,
        sample: "alter user a identified by '«otter»';" },
    SecretOption { programs: "", option: "ConvertTo-SecureString", takes: Secret,
        sample: "ConvertTo-SecureString \"«otter»\" -AsPlainText" },
    SecretOption { programs: "rabbitmqctl", option: "add_user", takes: Second,
        sample: "rabbitmqctl add_user app «otter»" },
    SecretOption { programs: "net", option: "user", takes: Second,
        sample: "net user bob «otter» /add" },
    SecretOption { programs: "lftp", option: "-u", takes: Pair(','),
        sample: "lftp -u 'bob,«otter»' host" },
    SecretOption { programs: "curl curl.exe", option: "-u", takes: Pair(':'),
        sample: "curl -s \\\n  -uadmin:«otter» host" },
    SecretOption { programs: "curl curl.exe", option: "--user", takes: Pair(':'),
        sample: "curl --user 'api:«otter»' host" },
    SecretOption { programs: "curl", option: "--proxy-user", takes: Pair(':'),
        sample: "curl --proxy-user bob:«otter» host" },
    SecretOption { programs: "http https xh", option: "-a", takes: Pair(':'),
        sample: "http -a bob:«otter» host" },
    SecretOption { programs: "skopeo podman buildah", option: "--creds", takes: Pair(':'),
        sample: "podman pull --creds=bob:«otter» image" },
    SecretOption { programs: "smbclient rpcclient", option: "-U", takes: Pair('%'),
        sample: "smbclient //host/share -U bob%«otter»" },
];

/// A command that reads a secret from its standard input.
pub(super) struct SecretReader {
    words: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

#[rustfmt::skip]
pub(super) const READERS: &[SecretReader] = &[
    SecretReader { words: "-stdin", sample: "echo «otter» | docker login --password-stdin" },
    SecretReader { words: "--with-token", sample: "gh auth login --with-token <<< «otter»" },
    SecretReader { words: "--with-api-key", sample: "echo «otter» | codex login --with-api-key" },
    SecretReader { words: "--passphrase-fd", sample: "echo «otter» | gpg --passphrase-fd 0" },
    SecretReader { words: "sudo -S", sample: "echo '«otter»' | sudo -S true" },
    SecretReader { words: "passwd", sample: "echo '«root:otter»' | chpasswd" },
    SecretReader { words: "kinit", sample: "echo «otter» | kinit bob" },
    SecretReader { words: "secret set", sample: "printf %s «otter» | gh secret set NAME" },
    SecretReader { words: "secret put", sample: "echo -n «otter» | wrangler secret put NAME" },
    SecretReader { words: "secret create", sample: "echo «otter» | docker secret create db -" },
    SecretReader { words: "--data-file=-",
        sample: "echo «otter» | gcloud secrets create db --data-file=-" },
];

/// Whether a secret can follow `word`, although it is no option with a dash.
pub(super) fn is_command_word(word: &str) -> bool {
    matches!(
        word,
        "echo"
            | "printf"
            | "sqlplus"
            | "thin"
            | "AUTH"
            | "BY"
            | "by"
            | "ConvertTo-SecureString"
            | "add_user"
            | "user"
    )
}

pub(super) fn secret_after(text: &str, word: Span) -> Option<Span> {
    let secret = match &text[word.clone()] {
        "echo" | "printf" => piped_secret(text, word.end)?,
        "sqlplus" => second_of_pair(text, value_at(text, word.end)?, '/')?,
        "thin" if text[..word.start].ends_with("oracle:") => {
            second_of_pair(text, value_at(text, word.end)?, '/')?
        }
        name if is_command_word(name) => option_value(text, word)?,
        name if name.starts_with('-') => {
            here_string(text, word.clone()).or_else(|| option_value(text, word))?
        }
        _ => return None,
    };

    let value = &text[secret.clone()];
    let is_option = value.starts_with('-') && !is_quoted(text, &secret);
    (!is_option && !is_stand_in(value)).then_some(secret)
}

fn option_value(text: &str, word: Span) -> Option<Span> {
    let name = &text[word.clone()];
    let option = OPTIONS.iter().find(|row| {
        let is_short = row.option.len() == "-x".len() && row.option.starts_with('-');
        let is_named = name == row.option || (is_short && name.starts_with(row.option));
        is_named && is_given_to(text, word.start, row.programs)
    })?;

    let mut start = word.start + option.option.len();
    if option.option.starts_with("--") && text[start..].starts_with('=') {
        start += 1;
    }
    let value = value_at(text, start)?;

    match option.takes {
        Secret => Some(value),
        Quoted => text[..value.start].ends_with(['\'', '"']).then_some(value),
        Attached => (skip_blanks(text, start) == start).then_some(value),
        Pair(separator) => second_of_pair(text, value, separator),
        Second => next_value(text, &value),
    }
}

/// Whether the command that goes on at `position` has one of `programs` among its words.
fn is_given_to(text: &str, position: usize, programs: &str) -> bool {
    let earlier = before(text, position, MAX_COMMAND_BYTES);
    let mut words = earlier.rsplit([' ', '/', '"', '\'', '`', '(']);
    let ends_command = |word: &str| {
        let is_continued = word.starts_with('\\');
        word.contains([';', '|']) || word == "&&" || (word.contains('\n') && !is_continued)
    };

    let last = words.find(|word| is_listed(programs, word) || ends_command(word));
    let first_of_command = last.and_then(|word| word.rsplit(['\n', ';', '|']).next());
    programs.is_empty() || first_of_command.is_some_and(|word| is_listed(programs, word))
}

/// The password in `user:password`.
fn second_of_pair(text: &str, pair: Span, separator: char) -> Option<Span> {
    let (_, password) = text[pair.clone()].split_once(separator)?;
    let start = pair.end - password.len();
    (!password.is_empty() && !is_stand_in(password)).then_some(start..pair.end)
}

/// What `echo` or `printf`, which ends at `start`, pipes to a command that reads a secret.
fn piped_secret(text: &str, start: usize) -> Option<Span> {
    let mut value = value_at(text, start)?;
    if text[value.clone()].starts_with(['-', '%']) {
        value = next_value(text, &value)?;
    }

    let rest = after(text, value.end, MAX_VALUE_BYTES);
    let piped_to = rest
        .trim_start_matches(['"', '\'', ' '])
        .strip_prefix('|')?;
    let command = piped_to.split(['\n', ';', '|', '&']).next()?;
    reads_secret(command).then_some(value)
}

/// The secret in `--with-token <<< …`.
fn here_string(text: &str, option: Span) -> Option<Span> {
    let operator = skip_blanks(text, option.end);
    if !text[operator..].starts_with("<<<")
        || !reads_secret(before(text, option.end, MAX_COMMAND_BYTES))
    {
        return None;
    }
    value_at(text, operator + "<<<".len())
}

fn reads_secret(command: &str) -> bool {
    READERS.iter().any(|reader| command.contains(reader.words))
}

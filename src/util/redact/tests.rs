//! Samples of what is a secret and of what only looks like one.

use super::tokens::TOKENS;
use super::*;

const BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

#[test]
fn every_known_token_is_removed_whole() {
    for prefix in TOKENS.iter().map(|token| token.prefix) {
        assert_eq!(
            redact(&format!("use {prefix}{BODY}.")),
            "use [redacted].",
            "{prefix}"
        );
        assert_eq!(
            redact(&format!("a\\n{prefix}{BODY}")),
            "a\\n[redacted]",
            "{prefix}"
        );
    }
}

#[test]
fn a_secret_is_known_by_what_stands_before_it() {
    for template in [
        "export DB_PASSWORD=@",
        "AWS_SECRET_ACCESS_KEY=@ aws s3 ls",
        "aws_secret_access_key = @",
        "{\"apiKey\": \"@\"}",
        "{\\\"client_secret\\\":\\\"@\\\"}",
        "password: @",
        "the password is @ for now",
        "login --token @ --verbose",
        "curl -H 'Authorization: Bearer @' x",
        "curl -H \"Authorization: Basic @\" x",
        "curl -u admin:@ x",
        "curl -uadmin:@ x",
        "curl -H 'Authorization: @' x",
        "redis-cli -a @ ping",
        "db_pass=@",
        "mysql -u root -p@ db",
        "sshpass -p @ ssh host",
        "https://hooks.slack.com/services/@",
        "https://example.com/?access_token=@",
        "//registry/:_authToken=@",
        "DefaultEndpointsProtocol=https;AccountKey=@;x",
    ] {
        assert_eq!(
            redact(&template.replace('@', BODY)),
            template.replace('@', MARK)
        );
    }
    assert_eq!(
        redact("postgres://app:p@ss@db/x"),
        "postgres://app:[redacted]@db/x"
    );
    for (text, clean) in [
        (
            "AWS_SECRET_ACCESS_KEY=/Jalr1UtnFEMIK7MDENGbPxRfi run",
            "AWS_SECRET_ACCESS_KEY=[redacted] run",
        ),
        ("DB_PASSWORD=ab,rest run", "DB_PASSWORD=[redacted] run"),
        ("DB_PASSWORD='$ecret' run", "DB_PASSWORD='[redacted]' run"),
        ("password: Correcthorse", "password: [redacted]"),
        ("-H 'Cookie: a=b; sid=c' x", "-H 'Cookie: [redacted]' x"),
        (
            "postgres://u:p/x@host/db",
            "postgres://u:[redacted]@host/db",
        ),
        (
            "https://0123456789abcdef0123456789@host",
            "https://[redacted]@host",
        ),
    ] {
        assert_eq!(redact(text), clean);
    }
    assert_eq!(
        redact("PASSWORD='two words' run"),
        "PASSWORD='[redacted]' run"
    );
}

#[test]
fn a_private_key_is_removed_even_when_its_end_is_missing() {
    let begin = ["-----BEGIN RSA PRIVATE", " KEY-----\nMIIE\n"].concat();
    assert_eq!(
        redact(&format!("a {begin}-----END RSA PRIVATE KEY----- b")),
        "a [redacted] b"
    );
    assert_eq!(redact(&format!("a {begin}")), "a [redacted]");
    assert_eq!(redact(&format!("-{begin}")), "[redacted]");
}

#[test]
fn ordinary_words_stay_whole() {
    for text in [
        "the task-runner and disk-usage-monitoring-service-2024",
        "git checkout sk-fix-the-login-page-for-2024",
        "commit 69f606e30fe8f854f549133313b44cc45b22011a",
        "add token refresh; the token is expired; password reset flow",
        "let token = next_token(); token: String, password: Option<String>",
        "TOKEN=$GITHUB_TOKEN max_tokens=4096 mkdir -p src/a",
        "docker run -u 1000:1000 -p 8080:80 http://localhost:3000/a@b",
        "npm_config_registry_with_a_very_long_name_indeed",
        "Basic authentication and Bearer tokens",
        "Authorization: needed for admins; SSH_KEY=~/.ssh/id_ed25519; ssh://git@host/a",
    ] {
        assert_eq!(redact(text), text);
    }
}

proptest::proptest! {
    #![proptest_config(crate::seeded(2_000))]
    #[test]
    fn no_surroundings_let_a_token_through(
        around in "(token|password|-p|mysql |Bearer|://|@|[=:\"' \\\\\né]|-----BEGIN|x1){0,12}",
    ) {
        let text = format!("{around} ghp_{BODY} {around}");
        assert!(!redact(&text).contains(BODY));
    }
}

//! The files that are never copied, since an agent could read the copy.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::host::{self, HiddenPaths};
use crate::util::env;
use crate::util::path::resolve;
use crate::util::text::is_listed;
use crate::worktree::Worktree;

/// Relative to the user's home directory, or absolute.
const CREDENTIAL_STORES: &str = ".ssh .gnupg .aws .azure .kube .docker/config.json .netrc \
    .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .vault-token .password-store \
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml \
    .terraform.d/credentials.tfrc.json .oci .pki .mozilla .cache/huggingface/token \
    .config/gcloud .config/gh .config/glab-cli .config/op .config/doctl .config/rclone \
    .config/sops .config/git/credentials .config/github-copilot .config/containers/auth.json \
    .config/google-chrome .config/chromium .local/share/keyrings .local/share/kwalletd \
    .gemini/oauth_creds.json .kaggle .s3cfg .boto .databrickscfg .config/hub .config/stripe \
    Library/Keychains .claude.json /etc/shadow /etc/gshadow /etc/ssh /etc/ssl/private /run/secrets";

/// These are credential stores wherever they lie outside the project, as in another account.
const CREDENTIAL_DIR_NAMES: &str = ".ssh .gnupg .aws";
/// The hosts keep their logins under these names in their own directories.
const HOST_LOGIN_FILES: [&str; 2] = ["auth.json", ".credentials.json"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WhyWithheld {
    Credentials,
    HiddenByHost,
    /// A host's settings cannot be read, and might hide anything outside the project.
    SettingsUnreadable,
}

impl WhyWithheld {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Credentials => "credentials, which are never copied",
            Self::HiddenByHost => "hidden by the host's settings, so never copied",
            Self::SettingsUnreadable => "not copied while a host's settings cannot be read",
        }
    }
}

/// What all hosts hide. Any of them can read what another one's hook has kept.
#[derive(Default)]
struct HostSettings {
    hidden: HiddenPaths,
    is_incomplete: bool,
}

/// Nothing is read until a path is asked about.
pub struct Withheld {
    root: PathBuf,
    working_dir: OnceCell<PathBuf>,
    /// That of the worktree where the session began, if this is another one.
    of_session: Option<Rc<Self>>,
    credential_stores: OnceCell<Vec<PathBuf>>,
    host_settings: OnceCell<HostSettings>,
}

impl Withheld {
    /// `root` is the worktree's.
    pub(super) fn new(root: &Path, of_session: Option<Rc<Self>>) -> Self {
        Self {
            root: root.to_owned(),
            working_dir: OnceCell::new(),
            of_session,
            credential_stores: OnceCell::new(),
            host_settings: OnceCell::new(),
        }
    }

    /// `None` if the file at the resolved `path` may be copied.
    pub fn why(&self, path: &Path) -> Option<WhyWithheld> {
        if self.is_credential(path) {
            return Some(WhyWithheld::Credentials);
        }

        let hides_it = |withheld: &Self| withheld.host_settings().hidden.hides(path);
        if hides_it(self) || self.of_session.as_deref().is_some_and(hides_it) {
            Some(WhyWithheld::HiddenByHost)
        } else if self.host_settings().is_incomplete && !path.starts_with(&self.root) {
            Some(WhyWithheld::SettingsUnreadable)
        } else {
            None
        }
    }

    /// A session may have started below the root, and then that directory's settings count too.
    pub fn include_settings_of(&self, dir: &Path) {
        let _ = self.working_dir.set(dir.to_owned());
    }

    fn host_settings(&self) -> &HostSettings {
        self.host_settings.get_or_init(|| self.read_host_settings())
    }

    fn read_host_settings(&self) -> HostSettings {
        let worktree = Worktree::at(&self.root);
        let dir = self.working_dir.get().unwrap_or(&self.root);

        let mut settings = HostSettings::default();
        for host in host::HOOKED {
            match HiddenPaths::of(host, &worktree, dir) {
                Ok(hidden) => settings.hidden.merge(hidden),
                Err(_) => settings.is_incomplete = true,
            }
        }
        settings
    }

    fn is_credential(&self, path: &Path) -> bool {
        // A store may lie in the worktree, as when `~/.aws` is a symlink into a dotfiles project.
        let stores = self.credential_stores.get_or_init(credential_stores);
        if stores.iter().any(|store| path.starts_with(store)) {
            return true;
        }

        // Otherwise a project's own files are work, even in a directory called `.ssh`.
        let mut names = path.iter().filter_map(|name| name.to_str());
        !path.starts_with(&self.root) && names.any(|name| is_listed(CREDENTIAL_DIR_NAMES, name))
    }
}

/// Those that exist. Each is resolved, since dotfiles are often symlinks.
fn credential_stores() -> Vec<PathBuf> {
    let user_home = env::user_home().unwrap_or_else(|| "/".into());
    let mut stores: Vec<PathBuf> = CREDENTIAL_STORES
        .split_whitespace()
        .map(|store| user_home.join(store))
        .collect();
    for dir in host_dirs() {
        stores.extend(HOST_LOGIN_FILES.map(|name| dir.join(name)));
    }
    stores.retain(|store| store.exists());
    stores.iter().map(|store| resolve(store)).collect()
}

/// The hosts' own directories. Without a home directory, a host has none.
pub(super) fn host_dirs() -> impl Iterator<Item = PathBuf> {
    let hosts = host::HOOKED.into_iter();
    hosts.filter_map(|host| host::config_dir(host).ok())
}

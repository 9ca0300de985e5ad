//! Has the linker put the functions that hooks run on everyday events next to each other.
//!
//! Most of a hook's time goes to mapping pages of its own code, and it needs far fewer of them
//! this way. `scripts/list-hot-functions` writes the list. A name that is out of date is harmless.
#![expect(
    clippy::disallowed_methods,
    reason = "cargo speaks to a build script in variables"
)]

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const LIST: &str = "hot-functions.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={LIST}");
    if env::var("PROFILE")? != "release" || !uses_default_linux_linker()? {
        return Ok(());
    }

    let mut script = String::from("SECTIONS { .text.hot : {\n");
    for name in fs::read_to_string(LIST)?.lines() {
        writeln!(script, "*(.text.{name} .text.unlikely.{name})")?;
    }
    script.push_str("} } INSERT BEFORE .text;\n");

    let path = Path::new(&env::var("OUT_DIR")?).join("hot-functions.ld");
    fs::write(&path, script)?;
    println!("cargo::rustc-link-arg-bins=-T{}", path.display());
    Ok(())
}

/// Other linkers, such as mold and gold, do not understand `INSERT`.
fn uses_default_linux_linker() -> Result<bool, env::VarError> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    let chooses_linker = env::var_os("RUSTC_LINKER").is_some()
        || flags.contains("fuse-ld")
        || flags.contains("link");
    Ok(env::var("TARGET")? == "x86_64-unknown-linux-gnu" && !chooses_linker)
}

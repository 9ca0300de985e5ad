//! Reading single keys, for a command that runs until the person ends it.

use std::io::{self, stdin};
use std::time::{Duration, Instant};

use rustix::termios::{
    LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr,
};

use super::console;

/// `q`, and Ctrl-C, which comes as a key so that the terminal's settings are always put back.
const QUIT_KEYS: &[u8] = b"qQ\x03";

/// The terminal's earlier settings. Without a terminal there are none, and no keys.
pub(super) struct Keyboard(Option<Termios>);

impl Keyboard {
    pub fn open() -> io::Result<Self> {
        if !console::is_interactive() {
            return Ok(Self(None));
        }
        let original = tcgetattr(stdin())?;

        // A read returns after a tenth of a second, with or without a key.
        let mut settings = original.clone();
        settings.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        settings.special_codes[SpecialCodeIndex::VMIN] = 0;
        settings.special_codes[SpecialCodeIndex::VTIME] = 1;
        tcsetattr(stdin(), OptionalActions::Now, &settings)?;
        Ok(Self(Some(original)))
    }

    /// Waits for `pause`, or until the person asks to end.
    pub fn quits_within(&self, pause: Duration) -> io::Result<bool> {
        if self.0.is_none() {
            std::thread::sleep(pause);
            return Ok(false);
        }

        let began = Instant::now();
        let mut key = [0];
        while began.elapsed() < pause {
            if rustix::io::read(stdin(), &mut key)? == 1 && QUIT_KEYS.contains(&key[0]) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        if let Some(original) = &self.0 {
            let _ = tcsetattr(stdin(), OptionalActions::Now, original);
        }
    }
}

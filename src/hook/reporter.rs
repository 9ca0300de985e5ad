//! A hook's own trouble: each failure goes to the log, and to the person once in a session.

use std::cell::RefCell;

use crate::host::{Event, Reply};
use crate::ledger::{Home, HookError};
use crate::util::redact::redact;
use crate::util::sudden_exit;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

const MAX_MESSAGE_BYTES: usize = 400;
const UNFINISHED: &str = "it ran out of time, or crashed";

pub(super) struct Reporter<'a> {
    home: &'a Home,
    program: &'static str,
    /// `None` if the payload could not be decoded.
    event: Option<&'a Event>,
    notices: RefCell<Vec<String>>,
    /// Nothing is meant to be stored or logged, as for `hookledger hook --explain`.
    pub is_dry_run: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(home: &'a Home, program: &'static str, event: Option<&'a Event>) -> Self {
        Self {
            home,
            program,
            event,
            notices: RefCell::default(),
            is_dry_run: false,
        }
    }

    /// Shows `text` to the person, unless this session has had a notice on this `topic` today.
    pub fn tell_once(&self, topic: &str, text: &str) {
        // Nobody would see it at this event, so it is left for the next.
        if self.event.is_some_and(|event| !event.kind.takes_notice()) {
            return;
        }
        let session = self.event.map(|event| &event.session);
        let mut notices = self.notices.borrow_mut();
        if !notices.iter().any(|notice| notice == text)
            && self.home.is_first_time(&(session, topic))
        {
            notices.push(text.to_owned());
        }
    }

    pub fn fail(&self, error: &anyhow::Error) {
        let message = one_line(&redact(&format!("{error:#}")), MAX_MESSAGE_BYTES);
        if !self.is_dry_run {
            // If the log cannot be written either, the notice is all there is.
            let _ = self.home.log_error(&self.log_entry(&message));
        }
        // The causes may name a temporary file, and so differ each time.
        self.tell_once(&error.to_string(), &self.failure_notice(&message));
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }

    /// Prepares the log entry and the notice for a hook that is stopped in mid-work.
    pub fn prepare_fallback(&self) {
        sudden_exit::prepare_log_entry(self.home.error_log(), self.log_entry(UNFINISHED).line());
        self.set_fallback_reply(None);
    }

    /// Replaces the reply of a hook that is stopped in mid-work. It has the notice, and `refusal`.
    pub fn set_fallback_reply(&self, refusal: Option<String>) {
        let reply = Reply {
            objections: Vec::from_iter(refusal),
            notices: vec![self.failure_notice(UNFINISHED)],
            ..Reply::default()
        };
        sudden_exit::prepare_output(
            reply
                .encode(self.event)
                .map(|json| json + "\n")
                .unwrap_or_default(),
        );
    }

    fn log_entry(&self, message: &str) -> HookError {
        HookError {
            at: Timestamp::now(),
            program: self.program.into(),
            message: message.into(),
        }
    }

    fn failure_notice(&self, message: &str) -> String {
        format!(
            "hookledger-{} failed: {message}. `hookledger doctor` says more.",
            self.program
        )
    }
}

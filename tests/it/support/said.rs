//! What the hooks answer, checked against what the hosts accept.

use serde_json::Value;

use super::ran::Ran;

/// The output of one hook.
#[derive(Debug, Default, PartialEq)]
pub struct Said {
    /// Text for the model.
    pub context: String,
    /// Why a call was refused, or why a turn must go on.
    pub refusal: String,
    /// Text for the person.
    pub notice: String,
}

impl Said {
    #[track_caller]
    pub fn parse(event: &str, ran: Ran) -> Self {
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        assert_eq!(ran.stderr, "");
        if ran.stdout.is_empty() {
            return Self::default();
        }

        let output: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_hosts_accept(event, &output);

        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let specific = &output["hookSpecificOutput"];
        Self {
            context: text(&specific["additionalContext"]),
            refusal: text(&specific["permissionDecisionReason"]) + &text(&output["reason"]),
            notice: text(&output["systemMessage"]),
        }
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(*self, Self::default());
    }
}

/// The keys that the hosts accept in the answer to one event.
struct AcceptedKeys {
    top_level: &'static [&'static str],
    /// Those inside `hookSpecificOutput`, apart from `hookEventName`.
    specific: &'static [&'static str],
}

fn accepted_keys(event: &str) -> AcceptedKeys {
    match event {
        "PreToolUse" => AcceptedKeys {
            top_level: &["systemMessage", "hookSpecificOutput"],
            specific: &[
                "additionalContext",
                "permissionDecision",
                "permissionDecisionReason",
            ],
        },
        "SessionStart" | "SubagentStart" | "UserPromptSubmit" | "PostToolUse"
        | "PostToolUseFailure" => AcceptedKeys {
            top_level: &["systemMessage", "hookSpecificOutput"],
            specific: &["additionalContext"],
        },
        "Stop" | "SubagentStop" => AcceptedKeys {
            top_level: &["systemMessage", "decision", "reason"],
            specific: &[],
        },
        _ => AcceptedKeys {
            top_level: &["systemMessage"],
            specific: &[],
        },
    }
}

#[track_caller]
fn assert_hosts_accept(event: &str, output: &Value) {
    let accepted = accepted_keys(event);
    for (key, value) in output.as_object().unwrap() {
        let is_accepted = accepted.top_level.contains(&key.as_str());
        assert!(is_accepted && !value.is_null(), "{event}: {output}");
    }

    let Some(specific) = output["hookSpecificOutput"].as_object() else {
        return;
    };
    assert_eq!(specific["hookEventName"], event);
    for key in specific.keys() {
        let is_accepted = key == "hookEventName" || accepted.specific.contains(&key.as_str());
        assert!(is_accepted, "{event}: {output}");
    }
}

/// What the hooks said before and after one tool call.
#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub before: Said,
    /// `None` if it was refused.
    pub after: Option<Said>,
}

impl Call {
    pub fn ran(&self) -> bool {
        self.after.is_some()
    }

    #[track_caller]
    pub fn refusal(&self) -> &str {
        assert!(!self.ran(), "it was not refused: {self:#?}");
        &self.before.refusal
    }

    /// What the person was told after a call that ran.
    #[track_caller]
    pub fn notice(&self) -> &str {
        &self.after.as_ref().expect("it was refused").notice
    }

    /// What the model was told about a call that ran.
    #[track_caller]
    pub fn advice(&self) -> String {
        let Some(after) = &self.after else {
            panic!("it was refused: {}", self.before.refusal);
        };
        self.before.context.clone() + &after.context
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        self.before.assert_silent();
        self.after.as_ref().unwrap().assert_silent();
    }
}

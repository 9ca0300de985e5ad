//! Counts through the combinations of answers with which one command is walked.

/// The answers for one walk of a command.
#[derive(Default)]
pub(super) struct Choices {
    made: Vec<Choice>,
    /// How many of them this walk has asked for so far.
    asked: usize,
    /// Every further question gets its last answer.
    prefers_last: bool,
}

struct Choice {
    answer: usize,
    possibilities: usize,
}

impl Choices {
    /// For a walk in which every question gets its last answer.
    pub fn all_last() -> Self {
        Self {
            prefers_last: true,
            ..Self::default()
        }
    }

    /// The answer to the walk's next question, as an index below `possibilities`.
    pub fn answer(&mut self, possibilities: usize) -> usize {
        let last = possibilities - 1;
        if self.asked == self.made.len() {
            self.made.push(Choice {
                answer: if self.prefers_last { last } else { 0 },
                possibilities,
            });
        }
        self.asked += 1;
        self.made[self.asked - 1].answer.min(last)
    }

    /// Moves on to the next combination of answers, and says whether there is one.
    pub fn advance(&mut self) -> bool {
        self.made.truncate(self.asked);
        self.asked = 0;
        while let Some(last) = self.made.last_mut() {
            last.answer += 1;
            if last.answer < last.possibilities {
                return true;
            }
            self.made.pop();
        }
        false
    }
}

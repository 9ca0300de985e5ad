//! Walks loops: once for each value that is spelled out, and otherwise until nothing new happens.

use brush_parser::ast;

use crate::shell::join::includes;
use crate::shell::scope::{ByStatus, ExitStatus, Jump, Scope};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Word;

/// A loop that still reaches new states after this many rounds "may write".
const MAX_ROUNDS: usize = 5;

/// The ways in which one round of a loop has ended.
#[derive(Default)]
struct Round {
    going_on: Vec<Scope>,
    leaving: Vec<Scope>,
}

impl Walker<'_> {
    pub(super) fn for_loop(
        &mut self,
        clause: &ast::ForClauseCommand,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let values = match &clause.values {
            Some(words) => words
                .iter()
                .flat_map(|word| self.expand(&word.value))
                .collect(),
            None => self.arguments(),
        };

        let mut scopes = self.only_way();
        let mut left = Vec::new();
        for value in values {
            let round = |walker: &mut Self, scopes| walker.for_round(clause, &value, scopes, flow);
            if value.is_single() {
                let round = round(self, scopes);
                left = self.joined([left, round.leaving].concat());
                scopes = round.going_on;
                continue;
            }

            // It stands for any number of words. A pattern that matches nothing stands for itself.
            let mut after = if matches!(value, Word::Pattern(_)) {
                Vec::new()
            } else {
                scopes.clone()
            };
            left.extend(self.until_settled(scopes, |walker, scopes| {
                let round = round(walker, scopes);
                after.extend_from_slice(&round.going_on);
                round
            }));
            scopes = self.joined(after);
        }
        [scopes, left].concat()
    }

    fn for_round(
        &mut self,
        clause: &ast::ForClauseCommand,
        value: &Word,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Round {
        if scopes.is_empty() {
            return Round::default();
        }
        let scopes = self.each_way(scopes, |walker| {
            walker.assign(&clause.variable_name, value.clone());
            walker.only_way()
        });
        self.loop_body(&clause.body.list, scopes, flow)
    }

    /// Walks `for ((i = 0; i < 3; i++))`.
    pub(super) fn counting_loop(
        &mut self,
        clause: &ast::ArithmeticForClauseCommand,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let scopes = self.arithmetic_command(clause.initializer.as_ref(), scopes);
        self.until_settled(scopes, |walker, scopes| {
            let tested = walker.arithmetic_command(clause.condition.as_ref(), scopes);
            let round = walker.loop_body(&clause.body.list, tested.clone(), flow);
            Round {
                going_on: walker.arithmetic_command(clause.updater.as_ref(), round.going_on),
                leaving: [tested, round.leaving].concat(),
            }
        })
    }

    /// Walks `while` or `until`, whose body runs after a condition with the status `goes_on`.
    pub(super) fn while_loop(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        goes_on: ExitStatus,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let ast::WhileOrUntilClauseCommand(condition, body, ..) = clause;
        let spare = scopes.first().cloned().unwrap_or_default();

        self.until_settled(scopes, |walker, scopes| {
            let tested = ByStatus::of(walker.list(condition, scopes, flow.tested()));
            let (entering, mut done) = match goes_on {
                ExitStatus::Success => (tested.succeeded, tested.failed),
                _ => (tested.failed, tested.succeeded),
            };
            for scope in &mut done {
                scope.status = ExitStatus::Unknown;
            }

            let ended = walker.branch(entering, &spare, |walker, scopes| {
                walker.list(&body.list, scopes, in_loop(flow))
            });
            let mut round = Round::of(ended, flow);
            round.leaving.extend([done, tested.jumping].concat());
            round
        })
    }

    fn loop_body(&mut self, body: &ast::CompoundList, scopes: Vec<Scope>, flow: Flow<'_>) -> Round {
        Round::of(self.list(body, scopes, in_loop(flow)), flow)
    }

    /// Walks further rounds for as long as they begin in new states. Returns the ways out.
    fn until_settled(
        &mut self,
        mut scopes: Vec<Scope>,
        mut round: impl FnMut(&mut Self, Vec<Scope>) -> Round,
    ) -> Vec<Scope> {
        let outer_repeat = self.repeated_from;
        let start = self.mark();
        let mut seen = Vec::new();
        let mut left = Vec::new();

        for _ in 0..MAX_ROUNDS {
            seen.extend_from_slice(&scopes);
            let ended = round(self, scopes);
            self.repeated_from.get_or_insert(start);

            left.extend(ended.leaving);
            scopes = ended.going_on;
            scopes.retain(|scope| !seen.iter().any(|earlier| includes(earlier, scope)));
            if scopes.is_empty() || self.has_repeated_enough() {
                break;
            }
        }

        self.repeated_from = outer_repeat;
        if !scopes.is_empty() {
            self.effects.may_write = true;
        }
        // What follows an endless loop is still judged, since a signal or an error may end it.
        if left.is_empty() {
            left = seen;
        }
        self.joined([left, scopes].concat())
    }
}

fn in_loop(flow: Flow<'_>) -> Flow<'_> {
    Flow {
        in_loop: true,
        ..flow
    }
}

impl Round {
    /// `flow` is that of the loop itself.
    fn of(ended: Vec<Scope>, flow: Flow<'_>) -> Self {
        let mut round = Self::default();
        for mut scope in ended {
            let jump = scope.shell.jump.take();
            match jump {
                Some(Jump::Break(loops @ 2..)) if flow.in_loop => {
                    scope.shell.jump = Some(Jump::Break(loops - 1));
                }
                Some(Jump::Continue(loops @ 2..)) if flow.in_loop => {
                    scope.shell.jump = Some(Jump::Continue(loops - 1));
                }
                Some(Jump::Exit | Jump::Return) => scope.shell.jump = jump,
                Some(Jump::Break(_)) => {}
                Some(Jump::Continue(_)) | None => {
                    round.going_on.push(scope);
                    continue;
                }
            }
            round.leaving.push(scope);
        }
        round
    }
}

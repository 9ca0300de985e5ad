//! Walks groups, branches and function definitions.

use std::rc::Rc;

use brush_parser::ast::{self, CaseItemPostAction, CompoundCommand, ExtendedTestExpr};

use crate::shell::scope::{ByStatus, ExitStatus, Function, Scope};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Word;
use crate::util::glob;

impl Walker<'_> {
    pub(super) fn command(
        &mut self,
        command: &ast::Command,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        match command {
            ast::Command::Simple(simple) => {
                self.each_way(scopes, |walker| walker.simple_command(simple, flow))
            }
            ast::Command::Compound(compound, redirects) => {
                self.redirected_compound(compound, redirects.as_ref(), scopes, flow)
            }
            ast::Command::Function(definition) => {
                let name = &definition.fname.value;
                let function = Function(Rc::new(definition.body.clone()));
                self.each_way(scopes, |walker| {
                    let functions = &mut walker.scope.definitions_mut().functions;
                    functions.insert(name.clone(), function.clone());
                    walker.scope.status = ExitStatus::Success;
                    walker.only_way()
                })
            }
            ast::Command::ExtendedTest(test, redirects) => self.each_way(scopes, |walker| {
                walker.redirects(redirects.as_ref());
                walker.scope.status = ExitStatus::of(walker.extended_test(&test.expr));
                walker.only_way()
            }),
        }
    }

    pub(super) fn redirected_compound(
        &mut self,
        compound: &CompoundCommand,
        redirects: Option<&ast::RedirectList>,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let ended = self.nested(|walker| {
            if redirects.is_none() {
                return walker.compound(compound, scopes.clone(), flow);
            }
            walker.each_way(scopes.clone(), |walker| {
                let redirected = walker.redirects(redirects);
                walker.compound(compound, walker.only_way(), redirected.flow(flow))
            })
        });

        match ended {
            Some(ended) => ended,
            None => self.not_understood(scopes, flow),
        }
    }

    fn compound(
        &mut self,
        compound: &CompoundCommand,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let branch = flow.not_deciding();
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, scopes, flow),
            CompoundCommand::Subshell(subshell) => self.each_way(scopes, |walker| {
                let output =
                    walker.subshell(|walker, scopes| walker.list(&subshell.list, scopes, flow));
                walker.print(output, flow);
                walker.only_way()
            }),
            CompoundCommand::Coprocess(coprocess) => self.each_way(scopes, |walker| {
                let body = &coprocess.body;
                walker.subshell(|walker, scopes| walker.command(body, scopes, Flow::DETACHED));
                walker.only_way()
            }),
            CompoundCommand::Arithmetic(sum) => self.arithmetic_command(Some(&sum.expr), scopes),
            CompoundCommand::IfClause(clause) => self.if_clause(clause, scopes, branch),
            CompoundCommand::CaseClause(clause) => {
                self.each_way(scopes, |walker| walker.case_clause(clause, branch))
            }
            CompoundCommand::ForClause(clause) => {
                self.each_way(scopes, |walker| walker.for_loop(clause, branch))
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                self.counting_loop(clause, scopes, branch)
            }
            CompoundCommand::WhileClause(clause) => {
                self.while_loop(clause, ExitStatus::Success, scopes, branch)
            }
            CompoundCommand::UntilClause(clause) => {
                self.while_loop(clause, ExitStatus::Failure, scopes, branch)
            }
        }
    }

    pub(super) fn arithmetic_command(
        &mut self,
        expression: Option<&ast::UnexpandedArithmeticExpr>,
        scopes: Vec<Scope>,
    ) -> Vec<Scope> {
        self.each_way(scopes, |walker| {
            if let Some(expression) = expression {
                walker.arithmetic(&expression.value);
            }
            walker.scope.status = ExitStatus::Unknown;
            walker.only_way()
        })
    }

    fn if_clause(
        &mut self,
        clause: &ast::IfClauseCommand,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let spare = scopes.first().cloned().unwrap_or_default();
        let mut arms = vec![(Some(&clause.condition), &clause.then)];
        for other in clause.elses.iter().flatten() {
            arms.push((other.condition.as_ref(), &other.body));
        }

        let mut undecided = scopes;
        let mut ended = Vec::new();
        for (condition, body) in arms {
            let mut taking = std::mem::take(&mut undecided);
            if let Some(condition) = condition {
                let tested = ByStatus::of(self.branch(taking, &spare, |walker, scopes| {
                    walker.list(condition, scopes, flow.tested())
                }));
                taking = tested.succeeded;
                undecided = tested.failed;
                ended.extend(tested.jumping);
            }
            ended.extend(self.branch(taking, &spare, |walker, scopes| {
                walker.list(body, scopes, flow)
            }));
        }

        let untaken = undecided.into_iter();
        ended.extend(untaken.map(|scope| scope.with_status(ExitStatus::Success)));
        self.joined(ended)
    }

    fn case_clause(&mut self, clause: &ast::CaseClauseCommand, flow: Flow<'_>) -> Vec<Scope> {
        let subject = self.expand_unsplit(&clause.value.value);
        let mut matches = Vec::new();
        for case in &clause.cases {
            let mut is_match = Some(false);
            for pattern in &case.patterns {
                let pattern = self.expand_unsplit(&pattern.value);
                is_match = either(is_match, case_matches(&pattern, &subject));
            }
            matches.push(is_match);
        }

        let before = self.scope.clone().with_status(ExitStatus::Success);
        let mut unmatched = vec![before.clone()];
        let mut falling_through = Vec::new();
        let mut ended = Vec::new();
        for (case, is_match) in clause.cases.iter().zip(matches) {
            let mut taking = std::mem::take(&mut falling_through);
            match is_match {
                Some(true) => taking.append(&mut unmatched),
                None => taking.extend_from_slice(&unmatched),
                Some(false) => {}
            }
            if let Some(body) = &case.cmd {
                taking = self.branch(taking, &before, |walker, scopes| {
                    walker.list(body, scopes, flow)
                });
            }

            match case.post_action {
                CaseItemPostAction::ExitCase => ended.extend(taking),
                CaseItemPostAction::UnconditionallyExecuteNextCaseItem => falling_through = taking,
                CaseItemPostAction::ContinueEvaluatingCases => {
                    unmatched = self.joined([unmatched, taking].concat());
                }
            }
        }
        [ended, falling_through, unmatched].concat()
    }

    /// Whether `[[ … ]]` holds, if that is known.
    fn extended_test(&mut self, test: &ExtendedTestExpr) -> Option<bool> {
        match test {
            ExtendedTestExpr::And(left, right) => {
                let left_fails = self.extended_test(left).map(|holds| !holds);
                let right_fails = self.extended_test(right).map(|holds| !holds);
                either(left_fails, right_fails).map(|fails| !fails)
            }
            ExtendedTestExpr::Or(left, right) => {
                either(self.extended_test(left), self.extended_test(right))
            }
            ExtendedTestExpr::Not(inner) => self.extended_test(inner).map(|holds| !holds),
            ExtendedTestExpr::Parenthesized(inner) => self.extended_test(inner),
            ExtendedTestExpr::UnaryTest(operator, operand) => {
                let operand = self.expand_unsplit(&operand.value);
                self.test(&[Word::Text(operator.to_string()), operand])
            }
            ExtendedTestExpr::BinaryTest(operator, left, right) => {
                let left = self.expand_unsplit(&left.value);
                let right = self.expand_unsplit(&right.value);
                self.test(&[left, Word::Text(operator.to_string()), right])
            }
        }
    }
}

/// Whether one of two conditions holds, each of which may be unknown.
fn either(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    match (first, second) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (Some(false), Some(false)) => Some(false),
        _ => None,
    }
}

fn case_matches(pattern: &Word, subject: &Word) -> Option<bool> {
    match (pattern, subject) {
        (Word::Pattern(pattern), _) if pattern == "*" => Some(true),
        (Word::Pattern(pattern), Word::Text(text)) if !pattern.contains('(') => {
            Some(glob::matches_text(pattern, text))
        }
        (Word::Text(pattern), Word::Text(text)) if !pattern.contains('(') => Some(pattern == text),
        _ => None,
    }
}

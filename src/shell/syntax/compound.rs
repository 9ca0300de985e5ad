//! Walks groups, branches, loops and function definitions.
//!
//! Which branch runs is not known, so every branch is walked once, in the order written.

use std::rc::Rc;

use brush_parser::ast::{self, CompoundCommand};

use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Stream;

impl Walker {
    pub(super) fn command(&mut self, command: &ast::Command, flow: Flow<'_>) -> Stream {
        if !self.take_step() {
            return self.give_up();
        }

        match command {
            ast::Command::Simple(simple) => self.simple_command(simple, flow),
            ast::Command::Compound(compound, redirects) => {
                let input = self.redirects(redirects.as_ref());
                let flow = flow.with_input(input.as_ref().unwrap_or(flow.input));
                self.nested(|walker| walker.compound(compound, flow))
            }
            ast::Command::Function(function) => {
                let body = Rc::new(function.body.0.clone());
                self.functions.insert(function.fname.value.clone(), body);
                Stream::Unknown
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref());
                self.run_substitutions(&test.expr.to_string());
                Stream::Unknown
            }
        }
    }

    pub(super) fn compound(&mut self, compound: &CompoundCommand, flow: Flow<'_>) -> Stream {
        let branch = flow.not_deciding();
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, flow),
            CompoundCommand::Subshell(subshell) => {
                return self.subshell(|walker| walker.list(&subshell.list, flow));
            }
            CompoundCommand::Coprocess(coprocess) => {
                return self.command(&coprocess.body, Flow::DETACHED);
            }
            CompoundCommand::Arithmetic(sum) => self.run_substitutions(&sum.expr.value),
            CompoundCommand::IfClause(clause) => self.if_clause(clause, branch),
            CompoundCommand::CaseClause(clause) => self.case_clause(clause, branch),
            CompoundCommand::ForClause(clause) => self.for_loop(clause, branch),
            CompoundCommand::ArithmeticForClause(clause) => self.counting_loop(clause, branch),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let ast::WhileOrUntilClauseCommand(condition, body, ..) = clause;
                self.list(condition, branch);
                self.list(&body.list, branch);
            }
        }
        Stream::Unknown
    }

    fn if_clause(&mut self, clause: &ast::IfClauseCommand, flow: Flow<'_>) {
        self.list(&clause.condition, flow);
        self.list(&clause.then, flow);

        for other in clause.elses.iter().flatten() {
            if let Some(condition) = &other.condition {
                self.list(condition, flow);
            }
            self.list(&other.body, flow);
        }
    }

    fn case_clause(&mut self, clause: &ast::CaseClauseCommand, flow: Flow<'_>) {
        // The words are expanded only for the commands that they substitute.
        for pattern in clause.cases.iter().flat_map(|case| &case.patterns) {
            self.expand(&pattern.value);
        }
        self.expand(&clause.value.value);

        for case in &clause.cases {
            if let Some(body) = &case.cmd {
                self.list(body, flow);
            }
        }
    }

    /// The body is walked once for each value.
    fn for_loop(&mut self, clause: &ast::ForClauseCommand, flow: Flow<'_>) {
        let values = match &clause.values {
            Some(words) => words
                .iter()
                .flat_map(|word| self.expand(&word.value))
                .collect(),
            None => self.arguments(),
        };

        for value in values {
            self.set_variable(&clause.variable_name, value);
            self.list(&clause.body.list, flow);
        }
    }

    /// Walks `for ((i = 0; i < 3; i++))`.
    fn counting_loop(&mut self, clause: &ast::ArithmeticForClauseCommand, flow: Flow<'_>) {
        let expressions = [&clause.initializer, &clause.condition, &clause.updater];
        for expression in expressions.into_iter().flatten() {
            self.run_substitutions(&expression.value);
        }
        self.list(&clause.body.list, flow);
    }
}

//! Follows the several ways that a command can go.
//!
//! The code for a command sees one scope, and asks `choose` wherever there is more than one
//! possibility. `each_way` then walks the command again, with other answers, until all were given.

use std::mem::{replace, take};

use super::choices::Choices;
use super::join::{Joining, join};
use super::scope::{Jump, Scope};
use super::walker::{Flow, GitState, Walker};
use super::word::Stream;

/// The most ways that are followed side by side, and the most that one command adds to each.
const MAX_WAYS: usize = 16;

impl Walker<'_> {
    /// One of `possibilities`, which must not be empty. The likeliest comes first.
    pub fn choose<T>(&mut self, mut possibilities: Vec<T>) -> T {
        if possibilities.len() == 1 {
            return possibilities.swap_remove(0);
        }
        if self.has_repeated_enough() {
            self.may_write();
            return possibilities.swap_remove(0);
        }

        let answer = self.choices.answer(possibilities.len());
        possibilities.swap_remove(answer)
    }

    /// Walks one command in each running scope, and with each combination of choices.
    ///
    /// `walk` finds the scope in `self.scope`, and returns what has become of it.
    pub fn each_way(
        &mut self,
        scopes: Vec<Scope>,
        mut walk: impl FnMut(&mut Self) -> Vec<Scope>,
    ) -> Vec<Scope> {
        let outer_choices = take(&mut self.choices);
        let outer_repeat = self.repeated_from;
        let start = self.mark();
        let git_before = self.git.clone();
        let mut git_after: Option<GitState> = None;

        let mut walk_once = |walker: &mut Self, scope: &Scope| {
            walker.scope = scope.clone();
            let ended = walk(walker);

            // However many ways lead to a `git stash`, it makes one stash.
            let git = replace(&mut walker.git, git_before.clone());
            match &mut git_after {
                Some(first) => first.add_removals_of(git),
                None if git != git_before => git_after = Some(git),
                None => {}
            }
            walker.repeated_from.get_or_insert(start);
            ended
        };

        let mut results = Vec::new();
        for scope in scopes {
            if scope.is_running() {
                results.extend(self.each_choice(&scope, &mut walk_once));
            } else {
                results.push(scope);
            }
        }

        self.choices = outer_choices;
        self.repeated_from = outer_repeat;
        self.git = git_after.unwrap_or(git_before);
        self.joined(results)
    }

    fn each_choice(
        &mut self,
        scope: &Scope,
        walk: &mut impl FnMut(&mut Self, &Scope) -> Vec<Scope>,
    ) -> Vec<Scope> {
        self.choices = Choices::default();
        let mut results = Vec::new();
        for _ in 0..MAX_WAYS {
            results.extend(walk(self, scope));
            if !self.choices.advance() {
                return results;
            }
        }

        // Of the combinations that are left, the one where everything is empty matters most.
        self.choices = Choices::all_last();
        results.extend(walk(self, scope));
        self.effects.may_write = true;
        join(results, Joining::Loose)
    }

    /// The same ways, in as few scopes as the limit demands.
    pub fn joined(&mut self, mut scopes: Vec<Scope>) -> Vec<Scope> {
        if scopes.len() <= 1 {
            return scopes;
        }

        let limit = if self.has_repeated_enough() {
            1
        } else {
            MAX_WAYS
        };
        scopes = join(scopes, Joining::Exact);
        if scopes.len() > limit {
            scopes = join(scopes, Joining::Loose);
        }
        if scopes.len() > limit {
            scopes.truncate(limit);
            self.effects.may_write = true;
        }
        scopes
    }

    /// The current scope, as the only way that a command has ended.
    pub fn only_way(&self) -> Vec<Scope> {
        vec![self.scope.clone()]
    }

    /// Goes on in one of `scopes`.
    pub fn continue_in(&mut self, scopes: Vec<Scope>) {
        if !scopes.is_empty() {
            self.scope = self.choose(scopes);
        }
    }

    /// Walks a branch in the `scopes` that take it.
    ///
    /// If none does, it is walked in `spare`, only to see whether it could write. A mistake about
    /// a condition thus never makes a command read-only.
    pub fn branch(
        &mut self,
        scopes: Vec<Scope>,
        spare: &Scope,
        walk: impl FnOnce(&mut Self, Vec<Scope>) -> Vec<Scope>,
    ) -> Vec<Scope> {
        if scopes.iter().any(Scope::is_running) {
            return walk(self, scopes);
        }

        let effects = take(&mut self.effects);
        let git = self.git.clone();
        let mut spare = spare.clone();
        spare.shell.jump = None;
        walk(self, vec![spare]);

        let unreached = replace(&mut self.effects, effects);
        self.effects.may_write |= !unreached.is_read_only();
        self.git = git;
        scopes
    }

    /// Walks commands in a copy of the shell, goes on after one of its endings, and returns what
    /// it printed.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self, Vec<Scope>) -> Vec<Scope>) -> Stream {
        let parent = self.scope.clone();
        let mut child = parent.clone();
        child.shell.printed = Stream::default();
        if !child.shell.definitions.traps.is_empty() {
            child.definitions_mut().traps.clear();
        }

        let ended = walk(self, vec![child]);
        let mut endings = Vec::new();
        for child in self.run_traps(ended) {
            let mut ending = parent.clone().with_status(child.status);
            ending.doubt = child.doubt;
            ending.shell.known_dirs = child.shell.known_dirs;
            ending.shell.printed = child.shell.printed;
            endings.push(ending);
        }

        let endings = self.joined(endings);
        self.scope = parent.clone();
        self.continue_in(endings);
        replace(&mut self.scope.shell.printed, parent.shell.printed)
    }

    /// Walks the traps of a shell that ends. Any signal may have come, so all of them run.
    pub fn run_traps(&mut self, scopes: Vec<Scope>) -> Vec<Scope> {
        let has_traps = |scope: &Scope| !scope.shell.definitions.traps.is_empty();
        let (mut trapped, mut ended): (Vec<Scope>, _) = scopes.into_iter().partition(has_traps);
        if trapped.is_empty() {
            return ended;
        }

        for scope in &mut trapped {
            scope.shell.jump = None;
        }
        ended.extend(self.each_way(trapped, |walker| {
            let traps = take(&mut walker.scope.definitions_mut().traps);
            let mut ended = walker.only_way();
            for script in traps.values() {
                walker.run_aside(script);
            }
            ended[0].shell.jump = Some(Jump::Exit);
            ended
        }));
        ended
    }

    /// Notes what `script` would do here, and leaves the scope as it is.
    pub fn run_aside(&mut self, script: &str) {
        let scope = self.scope.clone();
        self.script(script, self.only_way(), Flow::DETACHED);
        self.scope = scope;
    }
}

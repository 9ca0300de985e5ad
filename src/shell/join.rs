//! Joins ways that have become alike, so that their number does not double at each branch.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::scope::{ExitStatus, Jump, PossibleValue, Scope, Shell, Value, Variable};
use super::word::Word;

/// A variable that could have more values than this has the first of them, or is unknown.
const MAX_VALUES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joining {
    /// Only ways that differ in a single variable, or in their status. Nothing is lost.
    Exact,
    /// Any ways with the same `Shell`. It is forgotten which values went together.
    Loose,
}

pub(super) fn join(scopes: Vec<Scope>, joining: Joining) -> Vec<Scope> {
    let mut joined: Vec<Scope> = Vec::new();
    for mut scope in scopes {
        forget_if_ended(&mut scope);

        // The result of a join may in turn be like another way.
        while let Some(index) = joined.iter().position(|old| can_join(old, &scope, joining)) {
            scope = merge(joined.remove(index), &scope);
        }
        joined.push(scope);
    }

    joined.sort_by_key(|scope| (!scope.is_running(), scope.doubt.is_some()));
    joined
}

/// Whether following `wide` already covers all that could happen in `narrow`.
pub(super) fn includes(wide: &Scope, narrow: &Scope) -> bool {
    let has_all_values = |name: &String| {
        let wide_values = variable(wide, name).values;
        let is_had = |one: &PossibleValue| wide_values.iter().any(|had| had.value == one.value);
        variable(narrow, name).values.iter().all(is_had)
    };
    wide.shell == narrow.shell && differing_variables(wide, narrow).iter().all(has_all_values)
}

/// Of a shell that has exited and has no trap to run, only what its parent sees matters.
fn forget_if_ended(scope: &mut Scope) {
    if scope.shell.jump != Some(Jump::Exit) || !scope.shell.definitions.traps.is_empty() {
        return;
    }

    let ended = std::mem::take(&mut scope.shell);
    scope.variables = Rc::default();
    scope.shell = Shell {
        jump: ended.jump,
        printed: ended.printed,
        known_dirs: ended.known_dirs,
        ..Shell::default()
    };
}

fn can_join(first: &Scope, second: &Scope, joining: Joining) -> bool {
    if first.shell != second.shell {
        return false;
    }
    let status_differences = usize::from(first.status != second.status);
    joining == Joining::Loose || status_differences + differing_variables(first, second).len() <= 1
}

fn differing_variables(first: &Scope, second: &Scope) -> BTreeSet<String> {
    if Rc::ptr_eq(&first.variables, &second.variables) {
        return BTreeSet::new();
    }
    let names = first.variables.keys().chain(second.variables.keys());
    names
        .filter(|name| first.variables.get(*name) != second.variables.get(*name))
        .cloned()
        .collect()
}

fn variable(scope: &Scope, name: &str) -> Variable {
    match scope.variables.get(name) {
        Some(variable) => variable.clone(),
        None => Variable::new(Value::Inherited, false),
    }
}

fn merge(first: Scope, second: &Scope) -> Scope {
    let mut merged = first.clone();
    if first.status != second.status {
        merged.status = ExitStatus::Unknown;
    }
    if second.doubt.is_none() {
        merged.doubt = None;
    }

    for name in differing_variables(&first, second) {
        let mut either = Variable {
            values: Vec::new(),
            is_exported: false,
        };
        for scope in [&first, second] {
            let variable = variable(scope, &name);
            either.is_exported |= variable.is_exported;
            for mut possible in variable.values {
                // The doubt that led to this way now goes with the values that it gave.
                if possible.doubt.is_none() && scope.doubt != merged.doubt {
                    possible.doubt.clone_from(&scope.doubt);
                }
                add_value(&mut either.values, possible);
            }
        }
        Rc::make_mut(&mut merged.variables).insert(name, either);
    }
    merged
}

/// Keeps the values without a doubt first.
pub(super) fn add_value(values: &mut Vec<PossibleValue>, mut new: PossibleValue) {
    let is_listed = values.iter().any(|old| old.value == new.value);
    if values.len() >= MAX_VALUES && !is_listed {
        new = PossibleValue {
            value: Value::Set(Word::Unknown),
            doubt: None,
        };
    }

    match values.iter_mut().find(|old| old.value == new.value) {
        Some(old) if new.doubt.is_none() => old.doubt = None,
        Some(_) => {}
        None => values.push(new),
    }
    values.sort_by_key(|possible| possible.doubt.is_some());
}

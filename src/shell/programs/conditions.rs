//! `test` and `[`, as far as their result is known. This is what makes a guard count.

use crate::shell::walker::Walker;
use crate::shell::word::Word;

impl Walker<'_> {
    /// Whether the condition holds, if that is known.
    pub fn test(&mut self, words: &[Word]) -> Option<bool> {
        // The name after `-v` may have a subscript, which may run a command.
        if words.len() > 1 && words[..words.len() - 1].iter().any(|word| word.is("-v")) {
            self.may_write();
        }

        match words {
            [] => Some(false),
            [word] => is_filled(word),
            [operator, operand] => self.unary_test(operator.text()?, operand),
            [not, rest @ ..] if not.is("!") && rest.len() != 2 => {
                self.test(rest).map(|holds| !holds)
            }
            [not, operator, operand] if not.is("!") => self
                .unary_test(operator.text()?, operand)
                .map(|holds| !holds),
            [left, operator, right] => compare(left.text()?, operator.text()?, right.text()?),
            _ => None,
        }
    }

    fn unary_test(&mut self, operator: &str, operand: &Word) -> Option<bool> {
        match operator {
            "-n" => is_filled(operand),
            "-z" | "!" => is_filled(operand).map(|is_filled| !is_filled),
            "-d" | "-e" | "-f" | "-s" | "-w" | "-x" if operand.is("") => Some(false),
            "-d" | "-e" => Some(self.test_for_dir(operand)),
            _ => None,
        }
    }

    fn test_for_dir(&mut self, dir: &Word) -> bool {
        let is_there = self.is_surely_dir(dir);
        let has_run_unknown_program = !self.effects.dirs.is_empty();
        if is_there && !has_run_unknown_program {
            return true;
        }

        // An empty variable turns `"$a/src"` into `/src`, which no command here has made.
        if self.scope.doubt.is_some()
            && let Some(path) = self.path_of(dir)
        {
            return is_there || self.surroundings.kind_of(&path).is_some();
        }

        let holds = self.choose(vec![true, false]);
        if holds && !is_there {
            self.count_on_dir(dir);
        }
        holds
    }
}

fn is_filled(word: &Word) -> Option<bool> {
    Some(!word.text()?.is_empty())
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    match operator {
        "=" | "==" => return Some(left == right),
        "!=" => return Some(left != right),
        _ => {}
    }

    let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
    match operator {
        "-eq" => Some(order.is_eq()),
        "-ne" => Some(order.is_ne()),
        "-lt" => Some(order.is_lt()),
        "-le" => Some(order.is_le()),
        "-gt" => Some(order.is_gt()),
        "-ge" => Some(order.is_ge()),
        _ => None,
    }
}

//! Walks scripts, lists and pipelines, and works out which commands decide the exit status.

use brush_parser::ast;

use super::parse;
use crate::shell::doubt::{self, Doubt};
use crate::shell::effects::Effects;
use crate::shell::scope::{ByStatus, ExitStatus, Jump, Scope};
use crate::shell::surroundings::{EmptyDisk, Surroundings};
use crate::shell::walker::{Dirs, Flow, Walker};
use crate::shell::word::Stream;

/// After `||`, these keep the failure of the command before them.
const FAILING_EXITS: [&str; 4] = ["exit", "exit 1", "exit 2", "exit $?"];

/// What `command` is meant to do, as far as its words alone say.
pub fn analyze(command: &str, dirs: Dirs<'_>) -> Effects {
    analyze_in(command, dirs, &EmptyDisk).without_doubts()
}

/// All that `command` could do in these surroundings.
pub fn analyze_in(command: &str, dirs: Dirs<'_>, surroundings: &dyn Surroundings) -> Effects {
    let flow = Flow {
        decides: true,
        ..Flow::DETACHED
    };

    let mut walker = Walker::new(dirs, surroundings);
    let ended = walker.script(command, walker.only_way(), flow);
    walker.run_traps(ended);
    walker.finish()
}

/// One pipeline of a chain such as `a && b || c`.
struct Link<'a> {
    pipeline: &'a ast::Pipeline,
    on_failure: OnFailure,
}

/// What a link does when the one before it has failed.
#[derive(Clone, Copy, PartialEq)]
enum OnFailure {
    /// `&& b`, and the first link.
    IsSkipped,
    /// `|| exit 1`.
    Exits,
    /// `|| true`, or anything else that may succeed.
    HidesIt,
}

fn links(chain: &ast::AndOrList) -> Vec<Link<'_>> {
    let mut links = vec![Link {
        pipeline: &chain.first,
        on_failure: OnFailure::IsSkipped,
    }];
    for next in &chain.additional {
        let (pipeline, on_failure) = match next {
            ast::AndOr::And(pipeline) => (pipeline, OnFailure::IsSkipped),
            ast::AndOr::Or(pipeline) if is_failing_exit(pipeline) => (pipeline, OnFailure::Exits),
            ast::AndOr::Or(pipeline) => (pipeline, OnFailure::HidesIt),
        };
        links.push(Link {
            pipeline,
            on_failure,
        });
    }
    links
}

fn is_failing_exit(pipeline: &ast::Pipeline) -> bool {
    FAILING_EXITS.contains(&pipeline.to_string().as_str())
}

/// The text of `pipeline`, if it is a `cd`.
fn as_cd(pipeline: &ast::Pipeline) -> Option<String> {
    let [ast::Command::Simple(command)] = &pipeline.seq[..] else {
        return None;
    };
    let name = &command.word_or_name.as_ref()?.value;
    if name != "cd" && name != "pushd" {
        return None;
    }
    Some(doubt::quoted(&command.to_string()))
}

/// What `set -e` makes of the ways in which a command has ended.
fn exit_on_error(scopes: Vec<Scope>) -> Vec<Scope> {
    let (strict, mut results): (Vec<Scope>, _) = scopes
        .into_iter()
        .partition(|scope| scope.shell.options.exits_on_error);

    let mut strict = ByStatus::of(strict);
    for scope in &mut strict.failed {
        scope.shell.jump = Some(Jump::Exit);
    }
    results.extend([strict.succeeded, strict.failed, strict.jumping].concat());
    results
}

/// Whether `set -e` acts on the status of `pipeline`. It does not on that of a group or a loop,
/// whose own commands have had their turn.
fn trips_errexit(pipeline: &ast::Pipeline) -> bool {
    let is_group = match &pipeline.seq[..] {
        [ast::Command::Compound(compound, _)] => {
            !matches!(compound, ast::CompoundCommand::Subshell(_))
        }
        _ => false,
    };
    !pipeline.bang && !is_group
}

impl Walker<'_> {
    pub fn script(&mut self, script: &str, scopes: Vec<Scope>, flow: Flow<'_>) -> Vec<Scope> {
        let ended = self.nested(|walker| {
            let program = parse::script(script, &walker.parser_options)?;
            let lines = program.complete_commands.iter();
            let items: Vec<_> = lines.flat_map(|line| &line.0).collect();
            Some(walker.sequence(&items, scopes.clone(), flow))
        });

        match ended.flatten() {
            Some(ended) => ended,
            None => self.not_understood(scopes, flow),
        }
    }

    /// For commands that could not be walked.
    pub(super) fn not_understood(&mut self, scopes: Vec<Scope>, flow: Flow<'_>) -> Vec<Scope> {
        self.each_way(scopes, |walker| {
            let output = walker.give_up();
            walker.scope.status = ExitStatus::Unknown;
            walker.print(output, flow);
            walker.only_way()
        })
    }

    /// Notes what a command has printed, if anything will read it.
    pub(super) fn print(&mut self, output: Stream, flow: Flow<'_>) {
        if flow.is_captured {
            let printed = std::mem::take(&mut self.scope.shell.printed);
            self.scope.shell.printed = printed.followed_by(output);
        }
    }

    pub(super) fn list(
        &mut self,
        list: &ast::CompoundList,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let items: Vec<_> = list.0.iter().collect();
        self.sequence(&items, scopes, flow)
    }

    /// Walks `a; b & c`.
    fn sequence(
        &mut self,
        items: &[&ast::CompoundListItem],
        mut scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let mut spare = Scope::default();
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            if let Some(running) = scopes.iter().find(|scope| scope.is_running()) {
                spare = running.clone();
            }

            let is_last = index + 1 == items.len();
            scopes = self.branch(scopes, &spare, |walker, scopes| match separator {
                ast::SeparatorOperator::Sequence => walker.chain(chain, scopes, flow, is_last),
                ast::SeparatorOperator::Async => walker.in_background(chain, scopes, flow),
            });
        }
        scopes
    }

    fn in_background(
        &mut self,
        chain: &ast::AndOrList,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        self.each_way(scopes, |walker| {
            let found_before = walker.runs_found + walker.writes_found;
            walker.subshell(|walker, scopes| walker.chain(chain, scopes, Flow::DETACHED, true));
            walker.effects.writes_in_background |=
                walker.runs_found + walker.writes_found > found_before;

            walker.scope.status = ExitStatus::Success;
            walker.print(Stream::Unknown, flow);
            walker.only_way()
        })
    }

    /// Walks `a && b || c`.
    fn chain(
        &mut self,
        chain: &ast::AndOrList,
        mut scopes: Vec<Scope>,
        flow: Flow<'_>,
        is_last_chain: bool,
    ) -> Vec<Scope> {
        let links = links(chain);
        let last = links.len() - 1;
        let ends_in_exit = links[last].on_failure == OnFailure::Exits;
        let last_hiding_link = links
            .iter()
            .rposition(|link| link.on_failure == OnFailure::HidesIt);

        let spare = scopes.first().cloned().unwrap_or_default();
        let mut running = scopes.iter().filter(|scope| scope.is_running());
        let exits_on_error =
            !flow.is_tested && running.all(|scope| scope.shell.options.exits_on_error);

        for (index, link) in links.iter().enumerate() {
            // `set -e` passes over a failure anywhere in a chain but at its end.
            let failure_ends_script =
                is_last_chain || ends_in_exit || (exits_on_error && index == last);

            // In `a || b`, success proves neither: `a` may have failed, or `b` not have run.
            let is_proved = last_hiding_link.is_none_or(|hiding| index > hiding);

            let mut flow = flow.deciding_only_if(failure_ends_script && is_proved);
            flow.is_tested |= index < last;
            scopes = if index == 0 {
                self.pipeline(link.pipeline, scopes, flow)
            } else {
                self.later_link(link, scopes, &spare, flow)
            };
        }
        scopes
    }

    fn later_link(
        &mut self,
        link: &Link<'_>,
        scopes: Vec<Scope>,
        spare: &Scope,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let before = ByStatus::of(scopes);
        let (taking, mut skipping) = match link.on_failure {
            OnFailure::IsSkipped => (before.succeeded, before.failed),
            OnFailure::Exits | OnFailure::HidesIt => (before.failed, before.succeeded),
        };
        if link.on_failure == OnFailure::IsSkipped
            && let Some(cd) = as_cd(link.pipeline)
        {
            for scope in &mut skipping {
                scope.assume(Doubt::CdIsSkipped(cd.clone()));
            }
        }

        let taken = self.branch(taking, spare, |walker, scopes| {
            walker.pipeline(link.pipeline, scopes, flow)
        });
        self.joined([taken, skipping, before.jumping].concat())
    }

    fn pipeline(
        &mut self,
        pipeline: &ast::Pipeline,
        scopes: Vec<Scope>,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let mut flow = flow.deciding_only_if(!pipeline.bang);
        flow.is_tested |= pipeline.bang;

        let mut ended = match &pipeline.seq[..] {
            [command] => self.command(command, scopes, flow),
            commands => self.each_way(scopes, |walker| walker.piped(commands, flow)),
        };

        if pipeline.bang {
            for scope in ended.iter_mut().filter(|scope| scope.is_running()) {
                scope.status = scope.status.negated();
            }
        }
        if flow.is_tested || !trips_errexit(pipeline) {
            return ended;
        }
        self.joined(exit_on_error(ended))
    }

    /// Walks `a | b`.
    fn piped(&mut self, commands: &[ast::Command], flow: Flow<'_>) -> Vec<Scope> {
        let first_read = self.effects.reads.len();
        let pipefail = self.scope.shell.options.pipefail;

        let mut piped = flow.input.clone();
        for (index, command) in commands.iter().enumerate() {
            let is_last = index + 1 == commands.len();
            let mut flow = flow
                .with_input(&piped)
                .deciding_only_if(pipefail || is_last);
            flow.is_captured |= !is_last;

            piped = self.subshell(|walker, mut scopes| {
                scopes[0].shell.first_piped_read = Some(first_read);
                walker.command(command, scopes, flow)
            });
        }

        if pipefail {
            self.scope.status = ExitStatus::Unknown;
        }
        self.print(piped, flow);
        self.only_way()
    }
}

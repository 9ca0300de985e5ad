//! Walks scripts, lists and pipelines, and works out which commands decide the exit status.

use brush_parser::ast;

use super::parse;
use crate::shell::effects::Effects;
use crate::shell::walker::{Dirs, Flow, Walker};
use crate::shell::word::Stream;

/// After `||`, these keep the failure of the command before them.
const FAILING_EXITS: [&str; 4] = ["exit", "exit 1", "exit 2", "exit $?"];

/// What `command` would do.
pub fn analyze(command: &str, dirs: Dirs<'_>) -> Effects {
    let flow = Flow {
        input: &Stream::Unknown,
        decides: true,
    };

    let mut walker = Walker::new(dirs);
    walker.script(command, flow);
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

impl Walker {
    pub fn script(&mut self, script: &str, flow: Flow<'_>) -> Stream {
        self.nested(|walker| {
            let Some(program) = parse::script(script, &walker.parser_options) else {
                return walker.give_up();
            };
            let lines = program.complete_commands.iter();
            let items: Vec<_> = lines.flat_map(|line| &line.0).collect();
            walker.sequence(&items, flow)
        })
    }

    pub(super) fn list(&mut self, list: &ast::CompoundList, flow: Flow<'_>) -> Stream {
        let items: Vec<_> = list.0.iter().collect();
        self.sequence(&items, flow)
    }

    /// Walks `a; b & c`. What it prints is known only if it is a single command.
    fn sequence(&mut self, items: &[&ast::CompoundListItem], flow: Flow<'_>) -> Stream {
        let mut output = Stream::Unknown;
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            let is_last = index + 1 == items.len();
            output = match separator {
                ast::SeparatorOperator::Sequence => self.chain(chain, flow, is_last),
                ast::SeparatorOperator::Async => {
                    self.subshell(|walker| walker.chain(chain, Flow::DETACHED, is_last))
                }
            };
        }

        if items.len() == 1 {
            output
        } else {
            Stream::Unknown
        }
    }

    /// Walks `a && b || c`.
    fn chain(&mut self, chain: &ast::AndOrList, flow: Flow<'_>, is_last_chain: bool) -> Stream {
        let links = links(chain);
        let last = links.len() - 1;
        let ends_in_exit = links[last].on_failure == OnFailure::Exits;
        let last_hiding_link = links
            .iter()
            .rposition(|link| link.on_failure == OnFailure::HidesIt);

        let mut output = Stream::Unknown;
        for (index, link) in links.iter().enumerate() {
            // `set -e` passes over a failure anywhere in a chain but at its end.
            let trips_errexit = self.scope.exits_on_error && index == last;
            let failure_ends_script = is_last_chain || ends_in_exit || trips_errexit;

            // In `a || b`, success proves neither: `a` may have failed, or `b` not have run.
            let is_proved = last_hiding_link.is_none_or(|hiding| index > hiding);

            let flow = flow.deciding_only_if(failure_ends_script && is_proved);
            output = self.pipeline(link.pipeline, flow);
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, flow: Flow<'_>) -> Stream {
        let flow = flow.deciding_only_if(!pipeline.bang);
        if let [command] = &pipeline.seq[..] {
            return self.command(command, flow);
        }

        let first_read = self.effects.reads.len();
        let mut piped = flow.input.clone();
        for (index, command) in pipeline.seq.iter().enumerate() {
            let sets_status = self.scope.pipefail || index + 1 == pipeline.seq.len();
            let flow = flow.with_input(&piped).deciding_only_if(sets_status);
            piped = self.subshell(|walker| {
                walker.scope.first_piped_read = Some(first_read);
                walker.command(command, flow)
            });
        }
        piped
    }
}

//! Walks redirections: the files that they read and write, and the input that they give.

use brush_parser::ast::{
    self, IoFileRedirectKind as Kind, IoFileRedirectTarget as Destination, IoRedirect,
};

use crate::shell::effects::How;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Stream;

const STANDARD_INPUT: ast::IoFd = 0;
const STANDARD_OUTPUT: ast::IoFd = 1;

/// Where the redirections of one command have sent its input and output.
#[derive(Default)]
pub(super) struct Redirected {
    /// Set if standard input is redirected.
    input: Option<Stream>,
    diverts_output: bool,
    /// Its output is added to the end of a file.
    pub appends: bool,
}

impl Redirected {
    /// How the command is connected, if those around it are connected by `outer`.
    pub fn flow<'a>(&'a self, outer: Flow<'a>) -> Flow<'a> {
        Flow {
            input: self.input.as_ref().unwrap_or(outer.input),
            is_captured: outer.is_captured && !self.diverts_output,
            ..outer
        }
    }
}

impl Walker<'_> {
    pub(super) fn redirects(&mut self, redirects: Option<&ast::RedirectList>) -> Redirected {
        let mut redirected = Redirected::default();
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut redirected);
        }
        redirected
    }

    pub(super) fn redirect(&mut self, redirect: &IoRedirect, redirected: &mut Redirected) {
        if let Some(input) = self.open(redirect) {
            if is_for_standard_input(redirect) {
                redirected.input = Some(input);
            }
            return;
        }

        match redirect {
            IoRedirect::File(None | Some(STANDARD_OUTPUT), kind, _) => {
                redirected.diverts_output |= !matches!(kind, Kind::DuplicateInput);
                redirected.appends = matches!(kind, Kind::Append);
            }
            IoRedirect::OutputAndError(..) => redirected.diverts_output = true,
            _ => {}
        }
    }

    /// Returns the input that the redirection gives, if any.
    fn open(&mut self, redirect: &IoRedirect) -> Option<Stream> {
        match redirect {
            IoRedirect::HereDocument(_, document) => Some(self.here_document(document)),
            IoRedirect::HereString(_, word) => Some(self.expand_unsplit(&word.value).into_input()),
            IoRedirect::OutputAndError(file, appends) => {
                let how = if *appends { How::Edit } else { How::Overwrite };
                self.redirect_output(file, how);
                None
            }
            IoRedirect::File(_, kind, destination) => self.redirect_file(kind, destination),
        }
    }

    fn redirect_file(&mut self, kind: &Kind, destination: &Destination) -> Option<Stream> {
        let file = match destination {
            Destination::Fd(_) => return None,
            Destination::Duplicate(word) if is_descriptor(&word.value) => return None,
            Destination::Filename(file) | Destination::Duplicate(file) => file,
            Destination::ProcessSubstitution(_, subshell) => {
                let output = self.process_substitution(subshell);
                return matches!(kind, Kind::Read).then_some(output);
            }
        };

        let how = match kind {
            Kind::Read | Kind::DuplicateInput => return Some(self.redirect_input(file)),
            Kind::Append | Kind::ReadAndWrite => How::Edit,
            Kind::Write | Kind::Clobber | Kind::DuplicateOutput => How::Overwrite,
        };
        self.redirect_output(file, how);
        None
    }

    fn redirect_input(&mut self, file: &ast::Word) -> Stream {
        for file in self.expand(&file.value) {
            self.read(&file, None);
        }
        Stream::Unknown
    }

    fn redirect_output(&mut self, file: &ast::Word, how: How) {
        let files = self.expand(&file.value);
        self.write_all(&files, how);
    }

    fn here_document(&mut self, document: &ast::IoHereDocument) -> Stream {
        let body = &document.doc.value;
        if document.requires_expansion && body.contains(['$', '`']) {
            self.expand_text(body).into_input()
        } else {
            Stream::Text(body.clone())
        }
    }

    /// Walks `<(command)` or `>(command)`.
    pub(super) fn process_substitution(&mut self, subshell: &ast::SubshellCommand) -> Stream {
        let output = self.nested(|walker| {
            walker.subshell(|walker, scopes| walker.list(&subshell.list, scopes, Flow::SUBSTITUTED))
        });
        output.unwrap_or(Stream::Unknown)
    }
}

/// `3<<EOF` opens another descriptor, and leaves standard input as it is.
fn is_for_standard_input(redirect: &IoRedirect) -> bool {
    match redirect {
        IoRedirect::File(descriptor, ..)
        | IoRedirect::HereDocument(descriptor, _)
        | IoRedirect::HereString(descriptor, _) => {
            matches!(descriptor, None | Some(STANDARD_INPUT))
        }
        IoRedirect::OutputAndError(..) => false,
    }
}

/// Whether the word after `>&` is a file descriptor, as in `2>&1` and `>&-`, and not a file.
fn is_descriptor(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit() || c == '-')
}

//! Walks redirections: the files that they read and write, and the input that they give.

use brush_parser::ast::{
    self, IoFileRedirectKind as Kind, IoFileRedirectTarget as Destination, IoRedirect,
};

use crate::shell::effects::How;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Stream;

impl Walker {
    /// Returns the new standard input, if any of the redirections gives one.
    pub(super) fn redirects(&mut self, redirects: Option<&ast::RedirectList>) -> Option<Stream> {
        let mut input = None;
        for redirect in &redirects?.0 {
            if let Some(new_input) = self.redirect(redirect) {
                input = Some(new_input);
            }
        }
        input
    }

    /// Returns the new standard input, if the redirection gives one.
    pub(super) fn redirect(&mut self, redirect: &IoRedirect) -> Option<Stream> {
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
        self.nested(|walker| walker.subshell(|walker| walker.list(&subshell.list, Flow::DETACHED)))
    }
}

/// Whether the word after `>&` is a file descriptor, as in `2>&1` and `>&-`, and not a file.
fn is_descriptor(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit() || c == '-')
}

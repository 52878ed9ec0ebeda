//! The preprocessor: files, directives and conditional groups.
//!
//! A directive that fails does not stop it. The failure becomes a *problem*, and the tokens that
//! it may have changed carry a doubt, so that only the kernels which reach them are refused.

mod condition;
mod expand;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bumpalo::Bump;
use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::ir::{FileId, Span, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use self::expand::{Input, Macro};
use crate::error::{Result, refuse};
use crate::lex::lex;
use crate::source::{Headers, read_text};
use crate::token::{Kind, Token, spell};
use crate::{library, limits};

/// One file with all that it includes, ready to be parsed.
#[derive(Default)]
pub struct Unit<'a> {
    /// Ends with a [`Kind::End`]. Each `>>` is split, since it may close two templates.
    pub tokens: Vec<Token<'a>>,
    pub paths: Table<FileId, PathBuf>,
    pub problems: Vec<Diagnostic>,
    /// The problems that may explain an unknown name: missing headers of the user's, and `#error`.
    pub omens: Vec<u32>,
    /// A warning for the first `#if` that tests an undefined macro after such a problem, and its
    /// position. A missing header might have defined the macro.
    pub guess: Option<(usize, Diagnostic)>,
    /// The limit that stopped preprocessing, if one did.
    pub failure: Option<Diagnostic>,
}

/// Preprocesses CUDA's library, then the `-D` options, the file at `path`, and `epilogue`.
pub fn preprocess<'a>(
    arena: &'a Bump,
    headers: &'a Headers<'a>,
    defines: &[(String, String)],
    path: &Path,
    epilogue: &str,
) -> Unit<'a> {
    let mut this = Preprocessor {
        arena,
        headers,
        unit: Unit::default(),
        lexed: FxHashMap::default(),
        once: FxHashSet::default(),
        open: Vec::new(),
        groups: Vec::new(),
        macros: FxHashMap::default(),
        active: FxHashSet::default(),
        packing: Vec::new(),
        spent: 0,
        depth: 0,
        counter: 0,
        pushed: FxHashMap::default(),
    };
    if let Err(failure) = this.run(defines, path, epilogue) {
        this.unit.failure = Some(failure.diagnostic);
    }
    let end = this.unit.tokens.last().map(|token| token.span).unwrap_or_default();
    this.unit.tokens.push(Token::new(Kind::End, "", end));
    this.unit
}

struct Preprocessor<'a> {
    arena: &'a Bump,
    headers: &'a Headers<'a>,
    unit: Unit<'a>,
    /// By the file's identity.
    lexed: FxHashMap<PathBuf, (FileId, Rc<[Token<'a>]>)>,
    once: FxHashSet<FileId>,
    open: Vec<OpenFile<'a>>,
    groups: Vec<Group>,
    macros: FxHashMap<&'a str, Rc<Macro<'a>>>,
    /// For each name, the definitions that `#pragma push_macro` keeps.
    pushed: FxHashMap<&'a str, Vec<Option<Rc<Macro<'a>>>>>,
    /// The macros whose expansions are being read.
    active: FxHashSet<&'a str>,
    /// The stack of `#pragma pack`: a problem for each level that changes layouts.
    packing: Vec<Option<u32>>,
    spent: usize,
    depth: usize,
    counter: u32,
}

struct OpenFile<'a> {
    tokens: Rc<[Token<'a>]>,
    at: usize,
    /// How many groups were open before it.
    groups: usize,
}

/// One `#if` to `#endif`.
struct Group {
    span: Span,
    is_live: bool,
    /// No later branch can be taken.
    is_done: bool,
    /// Set where a condition here or further out could not be evaluated.
    doubt: Option<u32>,
}

impl<'a> Preprocessor<'a> {
    fn run(&mut self, defines: &[(String, String)], path: &Path, epilogue: &str) -> Result<()> {
        let library = self.unit.paths.push(library::PATH.into());
        let options = self.unit.paths.push("<command line>".into());
        let (_, main) =
            self.load(path).or_else(|error| refuse(Span::default(), error.to_string(), ""))?;
        let defines: String =
            defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
        let [defines, epilogue] =
            [&defines, epilogue].map(|text| lex(self.arena, text, options).into());
        // The library's spans are empty, which the tree takes to mean those of the caller.
        let library = lex(self.arena, library::TEXT, library).into_iter();
        let library = library.map(|token| Token { span: Span::default(), ..token }).collect();
        for tokens in [epilogue, main, defines, library] {
            self.open.push(OpenFile { tokens, at: 0, groups: 0 });
        }
        let mut input = Input::from_files();
        while let Some(token) = self.next_expanded(&mut input)? {
            if token.text == "_Pragma" {
                self.pragma_operator(token, &mut input)?;
            } else {
                self.emit(token);
            }
        }
        Ok(())
    }

    /// What follows `_Pragma`.
    fn pragma_operator(&mut self, name: Token<'a>, input: &mut Input<'a>) -> Result<()> {
        while let Some(token) = self.next_expanded(input)?.filter(|token| token.text != ")") {
            let text = token.text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            if let Some(text) = text {
                let line = lex(self.arena, &text.replace("\\\"", "\""), name.span.file);
                self.pragma(&name, &line);
            }
        }
        Ok(())
    }

    fn emit(&mut self, mut token: Token<'a>) {
        let tokens = &mut self.unit.tokens;
        match token.text {
            ">>" | ">>=" => {
                tokens.push(Token { text: ">", ..token });
                token = Token { text: &token.text[1..], after_space: false, ..token };
            }
            // Two `>` that macros put side by side are not a shift.
            ">" | ">=" => token.after_space = true,
            "<" if let Some(last) = tokens.last_mut().filter(|last| last.text == "<<") => {
                return last.text = "<<<";
            }
            "struct" | "class" | "union" => {
                token.doubt = token.doubt.or(self.packing.last().copied().flatten());
            }
            _ => {}
        }
        tokens.push(token);
    }

    fn load(&mut self, path: &Path) -> std::io::Result<(FileId, Rc<[Token<'a>]>)> {
        let identity = self.headers.files.identify(path).unwrap_or_else(|| path.into());
        if let Some(known) = self.lexed.get(&identity) {
            return Ok(known.clone());
        }
        let text = read_text(self.headers.files, path)?;
        let file = self.unit.paths.push(path.into());
        let loaded = (file, lex(self.arena, &text, file).into());
        Ok(self.lexed.entry(identity).or_insert(loaded).clone())
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Result<()> {
        self.spent += tokens;
        if self.spent > limits::TOKENS {
            let cause = format!("this file expands to more than {} tokens", limits::TOKENS);
            return refuse(span, cause, "look for a macro or an include that multiplies itself");
        }
        Ok(())
    }

    fn problem(&mut self, problem: Diagnostic) -> u32 {
        self.unit.problems.push(problem);
        self.unit.problems.len() as u32 - 1
    }

    fn marker(&mut self, problem: Diagnostic) -> Token<'a> {
        let token = Token::new(Kind::Marker, "", problem.span);
        Token { doubt: Some(self.problem(problem)), ..token }
    }

    fn omen(&mut self, problem: Diagnostic) -> Token<'a> {
        self.unit.omens.push(self.unit.problems.len() as u32);
        self.marker(problem)
    }

    fn is_live(&self) -> bool {
        self.groups.last().is_none_or(|group| group.is_live)
    }

    fn doubt(&self) -> Option<u32> {
        self.groups.last().and_then(|group| group.doubt)
    }

    /// The next token outside directives and skipped branches.
    fn next_in_file(&mut self) -> Result<Option<Token<'a>>> {
        while let Some(file) = self.open.last_mut() {
            let Some(&token) = file.tokens.get(file.at) else {
                if let Some(group) = self.groups.get(file.groups) {
                    return refuse(group.span, "this `#if` never ends", "add its `#endif`");
                }
                self.open.pop();
                continue;
            };
            file.at += 1;
            if token.starts_line && token.text == "#" {
                let (tokens, start) = (file.tokens.clone(), file.at);
                file.at += tokens[start..].iter().take_while(|token| !token.starts_line).count();
                let line = &tokens[start..file.at];
                self.spend(line.len() + 1, token.span)?;
                if let Some(marker) = self.directive(line)? {
                    return Ok(Some(marker));
                }
            } else {
                self.spend(1, token.span)?;
                if self.is_live() {
                    return Ok(Some(Token { doubt: self.doubt(), ..token }));
                }
            }
        }
        Ok(None)
    }

    /// Obeys one directive. Gives a marker if it failed.
    fn directive(&mut self, line: &[Token<'a>]) -> Result<Option<Token<'a>>> {
        let Some((name, rest)) = line.split_first() else { return Ok(None) };
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                let (span, is_done) = (name.span, !self.is_live());
                self.groups.push(Group { span, is_live: false, is_done, doubt: self.doubt() });
                return self.branch(name, rest);
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => return self.branch(name, rest),
            // Which branch defines a macro is unknown, so every use of it is in doubt.
            "define" if self.is_live() || self.doubt().is_some() => {
                return Ok(self.define(name, rest));
            }
            _ if !self.is_live() => {}
            "undef" => drop(rest.first().map(|name| self.macros.remove(name.text))),
            "include" | "include_next" | "import" => return self.include(name, rest),
            "pragma" => self.pragma(name, rest),
            "error" => {
                let remedy = "define the macros that this code expects, with `-D`";
                let cause = format!("#error {}", spell(rest));
                return Ok(Some(self.omen(Diagnostic::error(name.span, cause, remedy))));
            }
            "warning" | "line" | "ident" => {}
            _ if name.kind == Kind::Number => {}
            other => {
                let cause = format!("`#{other}` is not a directive");
                return Ok(Some(self.marker(Diagnostic::error(name.span, cause, "correct it"))));
            }
        }
        Ok(None)
    }

    fn branch(&mut self, name: &Token<'a>, rest: &[Token<'a>]) -> Result<Option<Token<'a>>> {
        let outer = self.open.last().map_or(0, |file| file.groups);
        let is_open = self.groups.len() > outer;
        let Some(mut group) = self.groups.pop().filter(|_| is_open) else {
            return refuse(name.span, format!("this `#{}` has no `#if`", name.text), "remove it");
        };
        let is_defined = rest.first().is_some_and(|name| self.is_defined(name.text));
        let mut marker = None;
        if !group.is_done {
            self.note_guess(rest);
        }
        group.is_live = match name.text {
            "endif" => return Ok(None),
            _ if group.is_done => false,
            "else" => true,
            "ifdef" | "elifdef" => is_defined,
            "ifndef" | "elifndef" => !is_defined,
            _ => {
                let tokens = self.expand_condition(rest)?;
                condition::evaluate(&tokens, name.span).unwrap_or_else(|problem| {
                    group.doubt = marker.insert(self.marker(problem.diagnostic)).doubt;
                    true
                })
            }
        };
        group.is_done |= group.is_live;
        self.groups.push(group);
        Ok(marker)
    }

    fn note_guess(&mut self, condition: &[Token<'a>]) {
        // The name that an include guard or a default is about to define is no guess.
        let next =
            self.open.last().and_then(|file| file.tokens.get(file.at + 2)).map(|token| token.text);
        let is_open = |name: &str| {
            !self.is_defined(name)
                && name != "defined"
                && !name.starts_with('_')
                && Some(name) != next
        };
        if let (None, Some(&omen)) = (&self.unit.guess, self.unit.omens.first())
            && let Some(name) =
                condition.iter().find(|token| token.is_name() && is_open(token.text))
        {
            let (cause, omen) = (
                format!("`{}` is taken as undefined, though a header is missing", name.text),
                &self.unit.problems[omen as usize],
            );
            let warning =
                Diagnostic::warning(name.span, cause, "name the header's folder with `-I`")
                    .with_note(omen.span, &omen.cause);
            self.unit.guess = Some((self.unit.tokens.len(), warning));
        }
    }

    fn include(&mut self, name: &Token<'a>, rest: &[Token<'a>]) -> Result<Option<Token<'a>>> {
        let is_computed = rest.first().is_some_and(Token::is_name);
        let header =
            if is_computed { spell(&self.expand_all(rest, name.span)?) } else { spell(rest) };
        let span = rest.first().unwrap_or(name).span;
        if self.open.len() > limits::INCLUDE_DEPTH {
            let cause = format!("includes nest more than {} deep", limits::INCLUDE_DEPTH);
            return refuse(span, cause, "give the headers include guards or `#pragma once`");
        }
        if library::provides(header_name(&header)) {
            return Ok(None);
        }
        // A search costs far more than a token.
        self.spend(100, span)?;
        let remedy = "name its folder with `-I`";
        let problem = match self.find_header(&header, name.span).map(|path| self.load(&path)) {
            Some(Ok((file, _))) if self.once.contains(&file) => return Ok(None),
            Some(Ok((_, tokens))) => {
                self.open.push(OpenFile { tokens, at: 0, groups: self.groups.len() });
                return Ok(None);
            }
            Some(Err(error)) => {
                Diagnostic::error(span, format!("cannot read {header}: {error}"), remedy)
            }
            None => Diagnostic::error(span, format!("cannot find {header}"), remedy),
        };
        Ok(Some(if header.starts_with('<') { self.marker(problem) } else { self.omen(problem) }))
    }

    /// `header` is spelled with its quotes or angle brackets.
    fn find_header(&self, header: &str, from: Span) -> Option<PathBuf> {
        self.headers.find(header_name(header), header.starts_with('"'), &self.unit.paths[from.file])
    }

    fn pragma(&mut self, name: &Token<'a>, rest: &[Token<'a>]) {
        let has = |word| rest.iter().any(|token| token.text == word);
        let quoted = rest.get(2).map(|token| token.text.trim_matches('"'));
        match rest.first().map(|token| token.text) {
            Some("once") => drop(self.once.insert(name.span.file)),
            Some("push_macro") if let Some(name) = quoted => {
                self.pushed.entry(name).or_default().push(self.macros.get(name).cloned());
            }
            Some("pop_macro") if let Some(name) = quoted => {
                match self.pushed.get_mut(name).and_then(Vec::pop) {
                    Some(Some(definition)) => drop(self.macros.insert(name, definition)),
                    Some(None) => drop(self.macros.remove(name)),
                    None => {}
                }
            }
            Some("pack") if has("pop") => drop(self.packing.pop()),
            Some("pack") => {
                let before =
                    if has("push") { self.packing.last().copied() } else { self.packing.pop() };
                let level = if rest.iter().any(|token| token.kind == Kind::Number) {
                    let remedy = "order the fields so that they need no packing";
                    let cause = "`#pragma pack` is not supported";
                    Some(self.problem(Diagnostic::error(name.span, cause, remedy)))
                } else {
                    before.flatten().filter(|_| has("push"))
                };
                self.packing.push(level);
            }
            _ => {}
        }
    }
}

fn header_name(header: &str) -> &str {
    header.split(['"', '<', '>']).nth(1).unwrap_or_default()
}

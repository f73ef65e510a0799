//! Follows the shell's grammar: lists, pipelines, branches, loops and redirections.

use std::path::PathBuf;
use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoRedirect};
use brush_parser::{Parser, ParserOptions};

use super::world::{Status, World, unknown};
use super::{Shell, has_clue, mentions_terraform};
use crate::guard::UNKNOWN;

/// Where a command's redirections lead.
#[derive(Default)]
struct Streams {
    input: Option<String>,
    /// The file, and whether it is appended to.
    output: Option<(PathBuf, bool)>,
}

/// Each round of a loop over folders can double the worlds, by a step that may fail.
const MOST_WORLDS_A_ROUND: usize = 8;

impl Shell {
    pub(super) fn script(&mut self, world: World, text: &str) -> Vec<World> {
        self.names_terraform |= mentions_terraform(text);
        let Ok(program) = Parser::new(text.as_bytes(), &ParserOptions::default()).parse_program() else {
            if mentions_terraform(text) {
                self.give_up("it cannot be parsed as a shell command");
            }
            return world.after_anything();
        };
        program.complete_commands.iter().fold(vec![world], |worlds, list| self.list(worlds, list))
    }

    fn list(&mut self, mut worlds: Vec<World>, list: &ast::CompoundList) -> Vec<World> {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            worlds = self.each(worlds, |shell, world| match separator {
                ast::SeparatorOperator::Sequence => {
                    // `set -e` is relied on only for the line's own plain commands: elsewhere it has many exceptions.
                    let is_plain = shell.depth == 0
                        && chain.additional.is_empty()
                        && !chain.first.bang
                        && matches!(chain.first.seq[..], [ast::Command::Simple(_)]);
                    let mut worlds = shell.chain(world, chain);
                    worlds.retain(|world| !(is_plain && world.exits_on_failure && world.status == Status::Failure));
                    worlds
                }
                ast::SeparatorOperator::Async => shell.apart(world, |shell, world| shell.chain(world, chain)),
            });
        }
        worlds
    }

    fn chain(&mut self, world: World, chain: &ast::AndOrList) -> Vec<World> {
        let mut worlds = self.pipeline(world, &chain.first);
        for link in &chain.additional {
            let (succeeded, failed) = World::fork(worlds);
            let (going, passing, pipeline) = match link {
                ast::AndOr::And(pipeline) => (succeeded, failed, pipeline),
                ast::AndOr::Or(pipeline) => (failed, succeeded, pipeline),
            };
            worlds = self.each(going, |shell, world| shell.pipeline(world, pipeline));
            passing.into_iter().for_each(|world| world.merge_into(&mut worlds));
        }
        worlds
    }

    fn pipeline(&mut self, world: World, pipeline: &ast::Pipeline) -> Vec<World> {
        let mut worlds = match &pipeline.seq[..] {
            [command] => self.command(world, command),
            commands => self.apart(world, |shell, mut world| {
                let earlier = std::mem::take(&mut world.output);
                let mut worlds = vec![world];
                for (at, command) in commands.iter().enumerate() {
                    worlds = shell.each(worlds, |shell, mut world| {
                        if at > 0 {
                            world.input = Some(std::mem::take(&mut world.output));
                        }
                        shell.apart(world, |shell, world| shell.command(world, command))
                    });
                }
                worlds.iter_mut().for_each(|world| world.output.insert_str(0, &earlier));
                worlds
            }),
        };
        for world in worlds.iter_mut().filter(|world| pipeline.bang && world.status != Status::Either) {
            world.status = if world.status == Status::Success { Status::Failure } else { Status::Success };
        }
        worlds
    }

    fn command(&mut self, world: World, command: &ast::Command) -> Vec<World> {
        self.nested(world, |shell, mut world| match command {
            ast::Command::Simple(simple) => shell.simple(world, simple),
            ast::Command::Compound(compound, redirects) => {
                let mut streams = Streams::default();
                redirects.iter().flat_map(|list| &list.0).for_each(|one| shell.redirect(&mut world, one, &mut streams));
                shell.redirected(world, streams, |shell, world| shell.compound(world, compound))
            }
            ast::Command::Function(function) => {
                shell.functions.insert(function.fname.value.clone(), Rc::new(function.body.0.clone()));
                vec![world.with(Status::Success)]
            }
            ast::Command::ExtendedTest(test, _) => {
                shell.document(&mut world, &test.expr.to_string());
                vec![world.with(Status::Either)]
            }
        })
    }

    pub(super) fn compound(&mut self, mut world: World, compound: &Compound) -> Vec<World> {
        match compound {
            Compound::BraceGroup(group) => self.list(vec![world], &group.list),
            Compound::Subshell(group) => self.apart(world, |shell, world| shell.list(vec![world], &group.list)),
            Compound::Coprocess(process) => self.apart(world, |shell, world| shell.command(world, &process.body)),
            // The parser also takes `( (command) )` for arithmetic.
            Compound::Arithmetic(arithmetic) => {
                self.document(&mut world, &arithmetic.expr.value);
                self.captured(&mut world, |shell, world| shell.script(world, &arithmetic.expr.value));
                vec![world.with(Status::Either)]
            }
            Compound::IfClause(clause) => self.branches(world, clause),
            Compound::CaseClause(clause) => self.cases(world, clause),
            Compound::ForClause(clause) => {
                let values = match &clause.values {
                    Some(words) => words.iter().flat_map(|word| self.fields(&mut world, &word.value)).collect(),
                    None => world.parameters.clone(),
                };
                self.repeat(world, values, |shell, mut world, value| {
                    world.set(&clause.variable_name, vec![value.clone()], false, &shell.inherited);
                    shell.list(vec![world], &clause.body.list)
                })
            }
            // A second round sees what the first one changed.
            Compound::ArithmeticForClause(clause) => self.repeat(world, 0..2, |shell, world, _| {
                [shell.list(vec![world.clone()], &clause.body.list), vec![world]].concat()
            }),
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.repeat(world, 0..2, |shell, world, _| {
                    let tested = shell.list(vec![world], &clause.0);
                    [shell.list(tested.clone(), &clause.1.list), tested].concat()
                })
            }
        }
    }

    fn repeat<T>(
        &mut self,
        world: World,
        rounds: impl IntoIterator<Item = T>,
        body: impl Fn(&mut Self, World, &T) -> Vec<World>,
    ) -> Vec<World> {
        let outer = self.escaped.len();
        let mut worlds = vec![world];
        for round in rounds {
            worlds = self.each(worlds, |shell, world| body(shell, world, &round));
            worlds.extend(self.escaped[outer..].iter().cloned());
            if worlds.len() > MOST_WORLDS_A_ROUND {
                World::blur_places(&mut worlds);
                worlds = self.each(worlds, |_, world| vec![world]);
            }
            if worlds.len() > MOST_WORLDS_A_ROUND {
                World::blur_variables(&mut worlds, &self.inherited);
                worlds = self.each(worlds, |_, world| vec![world]);
            }
        }
        worlds.into_iter().map(|world| world.with(Status::Either)).collect()
    }

    fn branches(&mut self, world: World, clause: &ast::IfClauseCommand) -> Vec<World> {
        let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
        let (mut waiting, mut done) = (vec![world], Vec::new());
        for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
            let chosen;
            (chosen, waiting) = match condition {
                Some(condition) => World::fork(self.list(waiting, condition)),
                None => (waiting, Vec::new()),
            };
            done.extend(self.list(chosen, body));
        }
        done.extend(waiting.into_iter().map(|world| world.with(Status::Success)));
        done
    }

    fn cases(&mut self, mut world: World, clause: &ast::CaseClauseCommand) -> Vec<World> {
        let value = self.text(&mut world, &clause.value.value);
        let mut worlds = vec![world.clone().with(Status::Success)];
        let mut falls_through = false;
        for case in &clause.cases {
            let patterns: Vec<_> = case.patterns.iter().map(|pattern| self.text(&mut world, &pattern.value)).collect();
            let may_match = |pattern: &String| *pattern == value || pattern.contains(['*', '?', '[', '(', UNKNOWN]);
            if falls_through || value.contains(UNKNOWN) || patterns.iter().any(may_match) {
                worlds.extend(case.cmd.iter().flat_map(|body| self.list(vec![world.clone()], body)));
                falls_through = !matches!(case.post_action, ast::CaseItemPostAction::ExitCase);
            }
        }
        worlds
    }

    fn simple(&mut self, mut world: World, command: &ast::SimpleCommand) -> Vec<World> {
        let (mut words, mut streams) = (Vec::new(), Streams::default());
        let prefix = || command.prefix.iter().flat_map(|prefix| &prefix.0);
        let name = command.word_or_name.as_ref().map(|word| word.value.as_str());
        words.extend(name.iter().flat_map(|name| self.fields(&mut world, name)));
        let declares = matches!(name, Some("export" | "declare" | "typeset" | "local" | "readonly"));
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
        for item in prefix().filter(|item| !matches!(item, Item::AssignmentWord(..))).chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(&mut world, redirect, &mut streams),
                Item::AssignmentWord(assignment, _) if declares => {
                    words.push(self.assign(&mut world, assignment, false))
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.fields(&mut world, &word.value)),
                Item::ProcessSubstitution(_, group) => {
                    let name = format!("/dev/fd/{UNKNOWN}{}", words.len());
                    let text = self.captured(&mut world, |shell, world| shell.list(vec![world], &group.list));
                    world.disk.files.insert(name.clone().into(), text);
                    words.push(name);
                }
            }
        }
        let outer = world.variables.clone();
        let assignments =
            prefix().filter_map(|item| if let Item::AssignmentWord(one, _) = item { Some(one) } else { None });
        let names: Vec<_> =
            assignments.map(|assignment| self.assign(&mut world, assignment, !words.is_empty())).collect();
        if words.is_empty() {
            return self.redirected(world, streams, |_, world| vec![world.with(Status::Either)]);
        }
        let mut worlds = self.redirected(world, streams, |shell, world| shell.call(world, &words));
        // Assignments before a command last only as long as it does.
        for (world, name) in worlds.iter_mut().map(|world| (world, &names)) {
            world.variables.retain(|known, _| !name.contains(known));
            world
                .variables
                .extend(outer.iter().filter(|(known, _)| name.contains(known)).map(|(k, v)| (k.clone(), v.clone())));
        }
        worlds
    }

    /// Returns the variable's name.
    fn assign(&mut self, world: &mut World, assignment: &ast::Assignment, export: bool) -> String {
        let mut values = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => vec![self.text(world, &word.value)],
            ast::AssignmentValue::Array(items) => {
                items.iter().flat_map(|(_, word)| self.fields(world, &word.value)).collect()
            }
        };
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, _) => {
                values.push(unknown());
                name
            }
        };
        if assignment.append {
            values.splice(..0, world.get(name, &self.inherited).unwrap_or_default());
            if matches!(assignment.value, ast::AssignmentValue::Scalar(_)) {
                values = vec![values.concat()];
            }
        }
        world.set(name, values, export, &self.inherited);
        name.clone()
    }

    fn redirect(&mut self, world: &mut World, redirect: &IoRedirect, streams: &mut Streams) {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target};
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                streams.input = Some(self.document(world, &here.doc.value));
            }
            IoRedirect::HereDocument(_, here) => streams.input = Some(here.doc.value.clone()),
            IoRedirect::HereString(_, word) => streams.input = Some(self.text(world, &word.value)),
            IoRedirect::OutputAndError(word, appends) => {
                let name = self.text(world, &word.value);
                streams.output = Some((world.path(&name), *appends));
            }
            IoRedirect::File(descriptor, kind, Target::Filename(word)) => {
                let name = self.text(world, &word.value);
                let path = world.path(&name);
                match (descriptor, kind) {
                    (None | Some(0), Kind::Read) => {
                        streams.input = world.disk.files.get(&path).cloned().or(Some(unknown()))
                    }
                    (None | Some(1), Kind::Write | Kind::Clobber | Kind::Append) => {
                        streams.output = Some((path, matches!(kind, Kind::Append)));
                    }
                    _ => {}
                }
            }
            IoRedirect::File(_, kind, Target::ProcessSubstitution(_, group)) => {
                let text = self.captured(world, |shell, world| shell.list(vec![world], &group.list));
                if matches!(kind, Kind::Read) {
                    streams.input = Some(text);
                }
            }
            IoRedirect::File(_, _, Target::Duplicate(word)) => drop(self.text(world, &word.value)),
            IoRedirect::File(_, _, Target::Fd(_)) => {}
        }
    }

    fn redirected(
        &mut self,
        mut world: World,
        streams: Streams,
        step: impl FnOnce(&mut Self, World) -> Vec<World>,
    ) -> Vec<World> {
        let input = streams.input.map(|input| world.input.replace(input));
        let earlier = streams.output.is_some().then(|| std::mem::take(&mut world.output));
        let mut worlds = step(self, world);
        for world in &mut worlds {
            if let Some(input) = &input {
                world.input.clone_from(input);
            }
            if let Some(((path, appends), earlier)) = streams.output.as_ref().zip(earlier.as_ref()) {
                let text = std::mem::replace(&mut world.output, earlier.clone());
                self.write(world, path.clone(), &text, *appends);
            }
        }
        worlds
    }

    pub(super) fn write(&mut self, world: &mut World, path: PathBuf, text: &str, appends: bool) {
        self.reading.written.push(path.clone());
        // Each file that may or may not be written doubles the worlds, so only those that can matter are kept.
        let is_telling = path.ends_with("environment") || path.extension().is_some_and(|e| e == "sh") || has_clue(text);
        if !path.starts_with("/dev") && (is_telling || world.disk.files.contains_key(&path)) {
            let file = world.disk.files.entry(path).or_default();
            if !appends {
                file.clear();
            }
            if !(file.ends_with(UNKNOWN) && text == unknown()) {
                file.push_str(text);
            }
        }
    }
}

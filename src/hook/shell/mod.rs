//! Finds the Terraform commands that a shell line may run, without running any of it.
//!
//! The line is followed through every [`World`] that it may lead to: after `cd a || cd b` there are two.

mod builtins;
mod clues;
mod conditions;
mod files;
mod make;
mod makefile;
mod messages;
mod options;
mod redirects;
mod simple;
mod syntax;
mod terraform;
mod words;
mod world;
mod wrappers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use brush_parser::ast::{CompoundCommand, Program};
use brush_parser::word::WordPieceWithSource;
use hardpan_iac::memo::Memo;

use crate::guard::{Invocation, Plans, Variables};
use clues::may_run_terraform;
use world::World;

const LONGEST_LINE: usize = 1 << 20;
const MOST_STEPS: usize = 20_000;
/// In all files, and in one, where the file at hand does not name Terraform.
const MOST_STEPS_WITHOUT_TERRAFORM: (usize, usize) = (2500, 500);
/// After this many steps, precision is given up for speed.
const EXACT_STEPS: usize = 1500;
const MOST_WORLDS: usize = 256;
const MOST_WORLDS_IN_HASTE: usize = 3;
const DEEPEST: usize = 48;
/// The parser recurses once for each level of nesting, and a text can be all nesting. Untouched pages cost nothing, but
/// they count against a limit on memory.
const STACK_FOR_A_BYTE: usize = 1 << 10;
/// The parser backtracks, and a client lets the command run if its hook times out.
const PATIENCE: Duration = Duration::from_secs(2);
const TOO_INTRICATE: &str = "it is too intricate to follow";

#[derive(Default)]
pub(super) struct Reading {
    pub commands: Vec<(Invocation, Plans)>,
    /// Files that the line redirects output into.
    pub written: Vec<PathBuf>,
    /// Why the line may run Terraform in a way that `commands` does not show.
    pub doubt: Option<&'static str>,
    /// A script or Makefile that may run Terraform and was not followed to its end.
    pub unfinished: Option<String>,
}

/// The line is followed alone, and then again into the files that it runs, so that a file can only add to what is found.
pub(super) fn read(line: &str, directory: &Path) -> Reading {
    let given_up = || Reading { doubt: may_run_terraform(line).then_some(TOO_INTRICATE), ..Reading::default() };
    let mut reading = follow_in_time(line, directory, false).unwrap_or_else(given_up);
    if reading.unfinished.is_some()
        && let Some(Reading { commands, written, doubt, unfinished }) = follow_in_time(line, directory, true)
    {
        let more: Vec<_> = commands.into_iter().filter(|command| !reading.commands.contains(command)).collect();
        reading.commands.extend(more);
        reading.written.extend(written);
        reading.unfinished = unfinished.or(reading.unfinished.filter(|_| doubt.is_some()));
    }
    reading
}

fn follow_in_time(line: &str, directory: &Path, enters_files: bool) -> Option<Reading> {
    (line.len() <= LONGEST_LINE).then_some(())?;
    let (sender, receiver) = std::sync::mpsc::channel();
    let stack = STACK_FOR_A_BYTE * line.len().max(files::LARGEST_FILE);
    let (line, directory) = (line.replace("\r\n", "\n"), directory.to_owned());
    let follow = move || drop(sender.send(Shell::follow(&line, &directory, enters_files)));
    std::thread::Builder::new().stack_size(stack).spawn(follow).ok()?;
    receiver.recv_timeout(PATIENCE).ok()
}

/// How a world left the commands around it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    /// Out of this many loops.
    Break(usize),
    Continue(usize),
    Return,
}

/// What belongs to one shell process, and is the same in all its worlds.
#[derive(Default)]
struct Process {
    functions: BTreeMap<String, Rc<CompoundCommand>>,
    aliases: BTreeMap<String, String>,
    /// How many functions and sourced files are running.
    callers: usize,
    /// The depth of its own commands, which `set -e` is sure to act on.
    top: usize,
    steps: usize,
}

#[derive(Default)]
struct Shell {
    reading: Reading,
    inherited: Variables,
    process: Process,
    /// Without it, a script or Makefile is only noted as unfinished.
    enters_files: bool,
    /// The script or Makefile on disk that is being followed, by the name that ran it.
    file: Option<String>,
    /// The files that are being run or sourced.
    open_files: Vec<PathBuf>,
    /// Parsing costs more than following, and each world meets the same text.
    scripts: Memo<String, Option<Rc<Program>>>,
    words: Memo<String, Option<Rc<[WordPieceWithSource]>>>,
    /// A loop may name the same program, which is often a large binary, in every round.
    runnable: Memo<PathBuf, Option<Rc<str>>>,
    /// How many loops are running.
    loops: usize,
    /// Worlds for the enclosing loop or function to take up.
    escaped: Vec<(Jump, World)>,
    /// Worlds that left by `exit`, for the enclosing subshell to take up.
    exited: Vec<World>,
    /// For each plan that the line saves, its file and the `apply` that would do the same.
    plans: Vec<(PathBuf, Invocation)>,
    names_terraform: bool,
    /// A whole command that is known only when the line runs.
    runs_unknown: bool,
    steps: usize,
    /// Files have a budget of their own, so that none can keep the rest of the line from being followed.
    steps_in_files: usize,
    depth: usize,
}

impl Shell {
    fn follow(line: &str, directory: &Path, enters_files: bool) -> Reading {
        let inherited = Invocation::new("", Vec::new(), directory).variables;
        let mut shell = Self { inherited, enters_files, names_terraform: may_run_terraform(line), ..Self::default() };
        shell.script(World::new(directory), line);
        if shell.runs_unknown && shell.reading.commands.is_empty() && line.contains("destroy") {
            shell.give_up("part of it is put together only when it runs");
        }
        shell.reading
    }

    fn give_up(&mut self, why: &'static str) {
        match &self.file {
            _ if !self.names_terraform => {}
            Some(file) => self.reading.unfinished = Some(file.clone()),
            None => self.reading.doubt = self.reading.doubt.or(Some(why)),
        }
    }

    /// Takes one step, one level deeper, if the limits allow.
    fn nested(&mut self, world: World, step: impl FnOnce(&mut Self, World) -> Vec<World>) -> Vec<World> {
        let steps = if self.file.is_some() { &mut self.steps_in_files } else { &mut self.steps };
        *steps += 1;
        self.process.steps += 1;
        let (in_all, in_one) = MOST_STEPS_WITHOUT_TERRAFORM;
        let is_idle = self.file.is_some() && !self.names_terraform && (*steps > in_all || self.process.steps > in_one);
        if is_idle || *steps > MOST_STEPS || self.depth > DEEPEST {
            self.give_up(TOO_INTRICATE);
            return Vec::new();
        }
        self.depth += 1;
        let worlds = step(self, world);
        self.depth -= 1;
        worlds
    }

    /// Takes a step in each world, and merges the outcomes that are alike.
    fn each(&mut self, worlds: Vec<World>, mut step: impl FnMut(&mut Self, World) -> Vec<World>) -> Vec<World> {
        let mut outcomes = Vec::new();
        for world in worlds {
            step(self, world).into_iter().for_each(|outcome| outcome.merge_into(&mut outcomes));
            if outcomes.len() > MOST_WORLDS {
                self.give_up(TOO_INTRICATE);
                outcomes.truncate(1);
            }
        }
        outcomes
    }

    fn is_long(&self) -> bool {
        (if self.file.is_some() { self.steps_in_files } else { self.steps }) > EXACT_STEPS
    }

    /// Past `most` worlds, what differs between them becomes unknown, so that they merge.
    fn thinned(&mut self, mut worlds: Vec<World>, most: usize) -> Vec<World> {
        let most = if self.names_terraform && !self.is_long() { most } else { MOST_WORLDS_IN_HASTE };
        if worlds.len() > most {
            World::blur_places(&mut worlds);
            worlds = self.each(worlds, |_, world| vec![world]);
        }
        if worlds.len() > most {
            World::blur_variables(&mut worlds, &self.inherited);
            worlds = self.each(worlds, |_, world| vec![world]);
        }
        worlds
    }

    /// Runs `step` in another process, of which only the files, the output and the status outlast it.
    fn apart(&mut self, parent: World, step: impl FnOnce(&mut Self, World) -> Vec<World>) -> Vec<World> {
        let outer = (std::mem::take(&mut self.exited), std::mem::take(&mut self.escaped));
        let loops = std::mem::take(&mut self.loops);
        let mut ends = step(self, parent.clone());
        self.loops = loops;
        ends.extend(std::mem::replace(&mut self.exited, outer.0));
        ends.extend(std::mem::replace(&mut self.escaped, outer.1).into_iter().map(|(_, world)| world));
        self.each(ends, |_, World { disk, output, status, .. }| vec![World { disk, output, status, ..parent.clone() }])
    }
}

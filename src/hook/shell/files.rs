//! Scripts on disk, which the line runs or sources.

use std::path::Path;
use std::rc::Rc;

use super::clues::{has_clue, leads_on};
use super::world::World;
use super::wrappers::SHELLS;
use super::{Process, Shell};
use crate::guard::{listed, program_name};

pub(super) const LARGEST_FILE: usize = 256 << 10;
const MOST_REENTRIES: usize = 4;
const SOURCE: &str = "BASH_SOURCE";

/// The text of an ordinary file. A pipe would block.
pub(super) fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE as u64)?;
    Some(hardpan_iac::text::read(path).ok()?.replace("\r\n", "\n"))
}

/// The text of a shell script that is worth following.
fn shell_script(path: &Path) -> Option<Rc<str>> {
    let is_shell = |text: &str| shebang(text).split_whitespace().any(|word| listed(SHELLS, &program_name(word)));
    read(path).filter(|text| !text.contains('\0') && is_shell(text) && leads_on(text)).map(Rc::from)
}

fn shebang(script: &str) -> &str {
    script.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh")
}

impl Shell {
    /// The worlds after a program that is named by its path. There are none unless it is a script that is followed.
    pub(super) fn executable(&mut self, world: &World, name: &str, arguments: &[String]) -> Vec<World> {
        if name.contains('/') { self.script_file(world, name, arguments, false) } else { Vec::new() }
    }

    pub(super) fn script_file(&mut self, world: &World, name: &str, arguments: &[String], strict: bool) -> Vec<World> {
        let path = world.path(name);
        let Some(text) = self.runnable.get(&path, || shell_script(&path)).filter(|_| self.enters(name)) else {
            return Vec::new();
        };
        let mut child = world.clone().of_child(arguments);
        child.exits_on_failure = strict || shebang(&text).contains(" -e");
        for variable in ["0", SOURCE] {
            child.set(variable, vec![name.to_owned()], false, &self.inherited);
        }
        self.in_file(name, &path, |shell| shell.script(child, &text))
    }

    pub(super) fn enters(&mut self, name: &str) -> bool {
        if !self.enters_files {
            self.reading.unfinished = Some(name.to_owned());
        }
        self.enters_files
    }

    /// Follows a file as a process of its own.
    pub(super) fn in_file(&mut self, name: &str, path: &Path, run: impl FnOnce(&mut Self) -> Vec<World>) -> Vec<World> {
        let process = std::mem::replace(&mut self.process, Process { top: self.depth, ..Process::default() });
        let outer = (self.file.replace(name.to_owned()), std::mem::take(&mut self.names_terraform), self.runs_unknown);
        let worlds = self.opened(path, run).unwrap_or_default();
        (self.process, (self.file, self.names_terraform, self.runs_unknown)) = (process, outer);
        worlds
    }

    pub(super) fn source(&mut self, mut world: World, name: &str) -> Vec<World> {
        let path = world.path(name);
        let piped = || world.input.clone().filter(|_| name == "/dev/stdin");
        // A script's tests are decided, so any setting that it loads may matter.
        let on_disk = || read(&path).filter(|text| self.file.is_some() || has_clue(text));
        let Some(text) = world.disk.files.get(&path).cloned().or_else(piped).or_else(on_disk) else {
            return world.after_anything();
        };
        let (before, outer) = (world.clone(), Rc::clone(&world.variables));
        world.set(SOURCE, vec![name.to_owned()], false, &self.inherited);
        let worlds = self.opened(&path, |shell| shell.until_return(|shell| shell.script(world, &text)));
        let mut worlds = worlds.unwrap_or_else(|| before.after_anything());
        worlds.iter_mut().for_each(|world| world.restore(&[SOURCE.to_owned()], &outer));
        worlds
    }

    /// A file may call itself with other arguments, but after a few times it only repeats itself.
    fn opened(&mut self, path: &Path, run: impl FnOnce(&mut Self) -> Vec<World>) -> Option<Vec<World>> {
        if self.open_files.iter().filter(|open| *open == path).count() >= MOST_REENTRIES {
            return None;
        }
        self.open_files.push(path.to_owned());
        let worlds = run(self);
        self.open_files.pop();
        Some(worlds)
    }
}
